/*
 * layout.c
 *	  Giving measures their slots.
 */
#include "postgres.h"

#include "base/compat.h"
#include "measure/layout.h"

static void
add_slot(SlotLayout *layout, SlotKind kind, const Measure *owner)
{
	layout->kinds = repalloc(layout->kinds, (layout->count + 1) * sizeof(SlotKind));
	layout->owners = repalloc(layout->owners, (layout->count + 1) * sizeof(Measure *));
	layout->kinds[layout->count] = kind;
	layout->owners[layout->count++] = owner;
}

SlotLayout
layout_create(void)
{
	SlotLayout layout = {.kinds = palloc(0), .owners = palloc(0)};

	add_slot(&layout, SLOT_ADD, NULL);
	return layout;
}

static Measure *
measure_find(const List *measures, const MeasureKind *kind, const Expr *input, Oid parameter)
{
	foreach_ptr(Measure, measure, measures)
		if (measure->kind == kind && measure->parameter == parameter &&
			equal(measure->input, input))
			return measure;
	return NULL;
}

Measure *
layout_add(SlotLayout *layout, List **measures, const MeasureKind *kind, Expr *input, Oid parameter)
{
	Measure *measure = measure_find(*measures, kind, input, parameter);

	if (measure != NULL)
		return measure;

	measure = palloc(sizeof(Measure));
	*measure = (Measure){.kind = kind,
						 .input = input,
						 .parameter = parameter,
						 .codec = codec_for(input),
						 .attribute = -1};
	if (!kind->set_up(measure))
		return NULL;
	measure->nulls_slot =
		kind == &count_measure
			? layout->count
			: layout_add(layout, measures, &count_measure, input, InvalidOid)->nulls_slot;
	measure->first_slot = layout->count;
	for (int i = 0; i < measure->slot_count; i++)
		add_slot(layout, measure->slots[i], measure);
	*measures = lappend(*measures, measure);
	return measure;
}
