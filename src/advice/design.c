/*
 * design.c
 *	  One cube for several forms: its cuboids, its size and the time that it saves.
 *
 * The base cuboid has the dimensions of all forms.  A form gets a cuboid of its own where the
 * smallest other one that would serve it is much larger.
 */
#include "postgres.h"

#include "advice/design.h"
#include "advice/prices.h"
#include "base/compat.h"
#include "advice/key_order.h"

/* A cuboid is stored if it has at most this share of the cells that would be read otherwise. */
#define CUBOID_SHARE 0.3

/* Reading so many takes no time to speak of. */
#define FEW_CELLS 2000

/* The estimates are rough, so a smaller gain may well be none. */
#define LEAST_SPEEDUP 1.5

/* A cuboid with this share of the rows has no cells left to split. */
#define FULL_SHARE 0.98

typedef struct Contents
{
	Bitmapset *columns;
	Bitmapset *measures;
	double cells; /* of the base cuboid */
	double rows;
} Contents;

static const Shape *
widest_shape(const Form *form)
{
	return linitial(form->shapes);
}

static Contents
contents_of(const List *forms)
{
	Contents contents = {0};

	foreach_ptr(Form, form, forms)
	{
		contents.columns = bms_add_members(contents.columns, widest_shape(form)->columns);
		contents.measures = bms_add_members(contents.measures, form->measures);
		contents.cells = Max(contents.cells, widest_shape(form)->cells);
		contents.rows = form->rows;
	}
	return contents;
}

/* Levels in a cube would turn the other form's truncations into levels too. */
static bool
can_share(const Form *form, const Form *other)
{
	return form->fact == other->fact && bms_equal(form->filter, other->filter) &&
		   !(form->cuts_time && other->levels != NIL) && !(other->cuts_time && form->levels != NIL);
}

/* The smallest that has the shape's dimensions, or NULL for the base cuboid. */
static const Shape *
cuboid_serving(const Design *design, const Shape *shape)
{
	const Shape *best = NULL;

	foreach_ptr(Shape, cuboid, design->cuboids)
		if (bms_is_subset(shape->columns, cuboid->columns) &&
			(best == NULL || cuboid->cells < best->cells))
			best = cuboid;
	return best;
}

static int
most_cells_first(const ListCell *a, const ListCell *b)
{
	double difference = ((Shape *) lfirst(b))->cells - ((Shape *) lfirst(a))->cells;

	return (difference > 0) - (difference < 0);
}

static double
shape_bytes(const Design *design, const Contents *contents, const Shape *shape)
{
	return cuboid_bytes(design->fact, shape->columns, contents->measures, shape->cells,
						contents->rows);
}

static void
add_cuboids(Design *design, const Contents *contents)
{
	List *shapes = NIL;

	foreach_ptr(Form, form, design->forms)
		shapes = list_concat(shapes, form->shapes);
	list_sort(shapes, most_cells_first);
	design->cuboid_bytes = design->base_bytes = cuboid_bytes(
		design->fact, contents->columns, contents->measures, contents->cells, contents->rows);
	foreach_ptr(Shape, shape, shapes)
	{
		const Shape *parent = cuboid_serving(design, shape);
		double cells = parent != NULL ? parent->cells : contents->cells;

		/* No stored cuboid is empty. */
		if (shape->cells > CUBOID_SHARE * cells || cells < FEW_CELLS ||
			bms_is_empty(shape->columns))
			continue;
		design->cuboids = lappend(design->cuboids, shape);
		design->cuboid_bytes += shape_bytes(design, contents, shape);
	}
}

static Reading *
reading_of(const Design *design, const Contents *contents, const Form *form)
{
	const Shape *cuboid = cuboid_serving(design, form->read);
	Reading *reading = palloc(sizeof(Reading));

	*reading =
		cuboid != NULL
			? (Reading){form, cuboid->columns, cuboid->cells, shape_bytes(design, contents, cuboid)}
			: (Reading){form, contents->columns, contents->cells, design->base_bytes};
	return reading;
}

static void
add_savings(Design *design, const Contents *contents)
{
	List *readings = NIL;

	foreach_ptr(Form, form, design->forms)
		readings = lappend(readings, reading_of(design, contents, form));
	design->order = key_order_choose(readings);
	design->serves_all = true;
	foreach_ptr(Reading, reading, readings)
	{
		double tables = table_time(reading->form);
		double time = reading_time(reading, design->order);

		design->saved += reading->form->need->weight * Max(tables - time, 0);
		design->merit += reading_merit(reading, time);
		design->serves_all &= time * LEAST_SPEEDUP <= tables;
	}
}

Design *
design_add(const Design *design, const Form *form, int width)
{
	List *earlier = design != NULL ? design->forms : NIL;

	foreach_ptr(Form, other, earlier)
		if (!can_share(form, other))
			return NULL;

	Design *result = palloc(sizeof(Design));

	*result = (Design){form->fact, .forms = lappend(list_copy(earlier), unconstify(Form *, form))};

	Contents contents = contents_of(result->forms);
	int least = Max(bms_num_members(contents_of(earlier).columns),
					bms_num_members(widest_shape(form)->columns));

	if (bms_num_members(contents.columns) > Max(width, least) ||
		(earlier != NIL && bms_num_members(contents.measures) >= MAX_MEASURES))
		return NULL;
	if (contents.cells < FULL_SHARE * contents.rows)
	{
		double cells = sample_cells(form->fact->sample, contents.columns, form->filter);

		contents.cells = Max(contents.cells, cells);
	}
	add_cuboids(result, &contents);
	add_savings(result, &contents);
	result->bytes = result->cuboid_bytes +
					dictionary_bytes(form->fact, contents.columns, contents.measures, form->filter);
	return result;
}
