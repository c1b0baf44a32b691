/*
 * trie_builder.c
 *	  Writing a trie in one pass over ascending values.
 *
 * Only the nodes on the path to the last value are open.  Where the next value leaves that path,
 * everything below is complete and is written out.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "dictionary/trie.h"
#include "dictionary/trie_format.h"

/* Leaves room for the headers of the trie and of a varlena in one allocation. */
#define MAX_BODY_SIZE (MaxAllocSize - 64)

/* Where a subtree starts, in the body and among the values. */
typedef enum Axis
{
	AXIS_BYTES,
	AXIS_IDS,
	AXIS_COUNT
} Axis;

typedef struct Child
{
	uint32 start[AXIS_COUNT];
	uint8 key;
} Child;

typedef struct OpenNode
{
	int depth; /* length of the prefix that its values share */
	bool terminal;
	uint32 first_child;
} OpenNode;

struct TrieBuilder
{
	StringInfoData body;
	StringInfoData last;
	uint32 count;

	/* The open nodes, above a sentinel of depth -1 whose one child will be the root. */
	OpenNode *path;
	uint32 path_length;
	uint32 path_capacity;

	/* Their written children, grouped in the same order. */
	Child *children;
	uint32 child_count;
	uint32 child_capacity;
};

/* Makes room for one more element. */
static inline void *
grow_stack(void *stack, uint32 length, uint32 *capacity, size_t element_size)
{
	if (likely(length < *capacity))
		return stack;
	*capacity *= 2;
	return repalloc_huge(stack, *capacity * element_size);
}

static inline void
push_node(TrieBuilder *builder, int depth, bool terminal)
{
	builder->path =
		grow_stack(builder->path, builder->path_length, &builder->path_capacity, sizeof(OpenNode));
	builder->path[builder->path_length++] = (OpenNode){depth, terminal, builder->child_count};
}

static inline int
top_depth(const TrieBuilder *builder)
{
	return builder->path[builder->path_length - 1].depth;
}

/* Gives the deepest open node the subtree that holds the last value. */
static inline void
push_child(TrieBuilder *builder, Child child)
{
	child.key = builder->last.data[top_depth(builder)];
	builder->children = grow_stack(builder->children, builder->child_count,
								   &builder->child_capacity, sizeof(Child));
	builder->children[builder->child_count++] = child;
}

static inline uint8 *
extend_body(TrieBuilder *builder, size_t length)
{
	StringInfo body = &builder->body;

	if (unlikely(body->len + length > MAX_BODY_SIZE))
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("trie dictionary cannot be larger than 1 GB"),
				errhint("Divide the values among several dictionaries."));
	if (unlikely(body->len + length >= (size_t) body->maxlen))
		enlargeStringInfo(body, (int) length);
	body->len += (int) length;
	return (uint8 *) body->data + body->len - length;
}

/*
 * Writes the last value up to "end", from just after the key that leads to it.  That key belongs to
 * the deepest open node, unless a deeper one is about to open at "fork".
 */
static inline uint32
write_label(TrieBuilder *builder, int fork, int end)
{
	int start = Max(top_depth(builder), fork) + 1;

	if (end > start)
		memcpy(extend_body(builder, end - start), builder->last.data + start, end - start);
	return end - start;
}

static inline uint32
width_code(uint32 largest)
{
	return (largest > 0) + (largest > PG_UINT8_MAX) + (largest > PG_UINT16_MAX);
}

static inline void
store_number(uint8 *to, uint32 number, uint32 width)
{
	if (width == 1)
		*to = number;
	else if (width == 2)
		store_u16(to, number);
	else if (width == 4)
		store_u32(to, number);
}

/* Writes the bounds of children that finish at "end", and returns their width code. */
static inline uint32
write_bounds(TrieBuilder *builder, const Child *children, uint32 fanout, Axis axis, uint32 end)
{
	uint32 origin = children[0].start[axis];
	uint32 last_size = end - children[fanout - 1].start[axis];
	uint32 equal = 1;

	while (equal < fanout &&
		   children[equal].start[axis] - children[equal - 1].start[axis] == last_size)
		equal++;
	if (equal == fanout)
		return 0;

	uint32 code = Max(width_code(children[fanout - 1].start[axis] - origin), 1);
	uint32 width = trie_width(code);
	uint8 *to = extend_body(builder, (size_t) (fanout - 1) * width);

	for (uint32 i = 1; i < fanout; i++, to += width)
		store_number(to, children[i].start[axis] - origin, width);
	return code;
}

/* Writes and closes the deepest open node, and returns where its subtree starts. */
static Child
write_node(TrieBuilder *builder, int fork)
{
	OpenNode node = builder->path[--builder->path_length];
	const Child *children = builder->children + node.first_child;
	uint32 fanout = builder->child_count - node.first_child;
	uint32 children_end = builder->body.len;

	Assert(fanout > 0 && fanout <= PG_UINT8_MAX + 1 && node.depth > fork);

	uint32 label_length = write_label(builder, fork, node.depth);
	uint32 bytes_code = write_bounds(builder, children, fanout, AXIS_BYTES, children_end);
	uint32 ids_code = write_bounds(builder, children, fanout, AXIS_IDS, builder->count);
	uint32 label_code = width_code(label_length);
	uint32 label_width = trie_width(label_code);
	uint8 *to = extend_body(builder, fanout + label_width + 2);

	for (uint32 i = 0; i < fanout; i++)
		*to++ = children[i].key;
	store_number(to, label_length, label_width);
	to[label_width] = fanout - 1;
	to[label_width + 1] = label_code << TRIE_LABEL_SHIFT | ids_code << TRIE_IDS_SHIFT |
						  bytes_code << TRIE_BYTES_SHIFT | (node.terminal ? TRIE_TERMINAL : 0);

	Child subtree = children[0];

	subtree.start[AXIS_IDS] -= node.terminal;
	builder->child_count = node.first_child;
	return subtree;
}

/* Writes all that lies deeper than "fork" bytes on the last value's path, as one subtree. */
static inline Child
write_below(TrieBuilder *builder, int fork)
{
	Child subtree = {.start = {[AXIS_BYTES] = builder->body.len, [AXIS_IDS] = builder->count - 1}};

	write_label(builder, fork, builder->last.len);
	while (top_depth(builder) > fork)
	{
		push_child(builder, subtree);
		subtree = write_node(builder, fork);
	}
	return subtree;
}

/* The length of the prefix that a value shares with the last, which it must sort after. */
static inline int
find_fork(const TrieBuilder *builder, Bytes value)
{
	const uint8 *last = (const uint8 *) builder->last.data;
	size_t limit = Min((size_t) builder->last.len, value.length);
	size_t fork = 0;

	while (fork + 8 <= limit && load_u64(last + fork) == load_u64(value.data + fork))
		fork += 8;
	while (fork < limit && last[fork] == value.data[fork])
		fork++;
	if (fork == value.length || (fork < limit && value.data[fork] < last[fork]))
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("values of a trie dictionary are out of order"));
	return (int) fork;
}

/* Leaves an open node at depth "fork" as the deepest. */
static inline void
branch_at(TrieBuilder *builder, int fork)
{
	if (fork == builder->last.len)
	{
		push_node(builder, fork, true);
		return;
	}

	Child subtree = write_below(builder, fork);

	if (top_depth(builder) < fork)
		push_node(builder, fork, false);
	push_child(builder, subtree);
}

TrieBuilder *
trie_builder_create(void)
{
	TrieBuilder *builder = palloc0(sizeof(TrieBuilder));

	initStringInfo(&builder->body);
	initStringInfo(&builder->last);
	builder->path_capacity = 16;
	builder->path = palloc(builder->path_capacity * sizeof(OpenNode));
	builder->child_capacity = 64;
	builder->children = palloc(builder->child_capacity * sizeof(Child));
	push_node(builder, -1, false);
	return builder;
}

void
trie_builder_add(TrieBuilder *builder, Bytes value)
{
	int fork = 0;

	CHECK_FOR_INTERRUPTS();
	if (builder->count > 0)
	{
		fork = find_fork(builder, value);
		branch_at(builder, fork);
	}
	builder->last.len = fork;
	appendBinaryStringInfo(&builder->last, (const char *) value.data + fork,
						   (int) value.length - fork);
	builder->count++;
}

size_t
trie_builder_size(const TrieBuilder *builder)
{
	/* A child of an open node will take a key and two bounds. */
	return TRIE_HEADER_SIZE + builder->body.len + builder->child_count * (1 + 2 * sizeof(uint16));
}

size_t
trie_builder_shared(const TrieBuilder *builder, Bytes value)
{
	Assert(builder->count > 0);
	return find_fork(builder, value);
}

void
trie_builder_finish(TrieBuilder *builder, StringInfo out)
{
	uint8 header[TRIE_HEADER_SIZE] = {TRIE_VERSION};

	if (builder->count > 0)
		write_below(builder, -1);
	store_u32(header + TRIE_COUNT_OFFSET, builder->count);
	store_u32(header + TRIE_LENGTH_OFFSET, builder->body.len);
	appendBinaryStringInfo(out, (const char *) header, sizeof(header));
	appendBinaryStringInfo(out, builder->body.data, builder->body.len);

	pfree(builder->body.data);
	pfree(builder->last.data);
	pfree(builder->path);
	pfree(builder->children);
	pfree(builder);
}
