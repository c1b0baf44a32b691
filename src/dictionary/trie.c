/*
 * trie.c
 *	  Lookups in a stored trie, from a value to its id and back.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "dictionary/trie.h"
#include "dictionary/trie_format.h"

typedef struct Subtree
{
	const uint8 *data;
	uint32 length;
	uint32 first_id;
	uint32 count;
} Subtree;

/* How a node divides its bytes, or its values, among its children. */
typedef struct Shares
{
	const uint8 *bounds;
	uint32 width;
	uint32 total;
} Shares;

typedef struct TrieNode
{
	Bytes label;
	bool terminal;
	uint32 fanout;
	const uint8 *keys;
	Shares ids;
	Shares bytes;
} TrieNode;

static pg_attribute_always_inline void
require_sound(bool sound)
{
	if (unlikely(!sound))
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("trie dictionary is corrupt"),
				errhint("Build it again from its source."));
}

static inline uint32
load_number(const uint8 *from, uint32 width)
{
	if (width == 0)
		return 0;
	return width == 1 ? *from : width == 2 ? load_u16(from) : load_u32(from);
}

static pg_attribute_always_inline Subtree
read_root(Bytes trie)
{
	require_sound(trie.length >= TRIE_HEADER_SIZE);
	if (unlikely(trie.data[0] != TRIE_VERSION))
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("trie dictionary has unrecognized format version %d", trie.data[0]),
				errhint("Build it again from its source."));

	Subtree root = {.data = trie.data + TRIE_HEADER_SIZE,
					.length = load_u32(trie.data + TRIE_LENGTH_OFFSET),
					.count = load_u32(trie.data + TRIE_COUNT_OFFSET)};

	require_sound(root.length == trie.length - TRIE_HEADER_SIZE);

	/* Callers allocate by the count.  Only a lone empty string takes less than a byte. */
	require_sound(root.count == 0 ? root.length == 0 : root.count - 1 <= root.length);
	return root;
}

/* Cuts "length" bytes off the end. */
static pg_attribute_always_inline const uint8 *
take_last(Subtree *tree, uint32 length)
{
	require_sound(length <= tree->length);
	tree->length -= length;
	return tree->data + tree->length;
}

/* Reads the node of a subtree of several values, and narrows the subtree to the node's children. */
static pg_attribute_always_inline TrieNode
read_node(Subtree *tree)
{
	const uint8 *tail = take_last(tree, 2);
	uint8 flags = tail[1];
	uint32 label_width = trie_width(flags >> TRIE_LABEL_SHIFT);
	TrieNode node = {.terminal = (flags & TRIE_TERMINAL) != 0,
					 .fanout = tail[0] + 1,
					 .ids.width = trie_width(flags >> TRIE_IDS_SHIFT),
					 .bytes.width = trie_width(flags >> TRIE_BYTES_SHIFT)};

	node.label.length = load_number(take_last(tree, label_width), label_width);
	node.keys = take_last(tree, node.fanout);
	node.ids.bounds = take_last(tree, (node.fanout - 1) * node.ids.width);
	node.bytes.bounds = take_last(tree, (node.fanout - 1) * node.bytes.width);
	node.label.data = take_last(tree, node.label.length);
	node.ids.total = tree->count - node.terminal;
	node.bytes.total = tree->length;
	require_sound(!(flags & TRIE_RESERVED) && node.ids.total >= node.fanout);
	return node;
}

static inline uint32
stored_bound(Shares shares, uint32 child)
{
	return load_number(shares.bounds + (size_t) (child - 1) * shares.width, shares.width);
}

/* Returns the size of a child's share. */
static pg_attribute_always_inline uint32
share_of(Shares shares, uint32 fanout, uint32 child, uint32 *start)
{
	if (shares.width == 0)
	{
		uint32 size = shares.total / fanout;

		*start = child * size;
		return size;
	}

	uint32 end = child + 1 == fanout ? shares.total : stored_bound(shares, child + 1);

	*start = child == 0 ? 0 : stored_bound(shares, child);
	require_sound(*start <= end && end <= shares.total);
	return end - *start;
}

/* Narrows the children of a node to one of them. */
static pg_attribute_always_inline void
descend(Subtree *tree, const TrieNode *node, uint32 child)
{
	uint32 start;

	tree->length = share_of(node->bytes, node->fanout, child, &start);
	tree->data += start;
	tree->count = share_of(node->ids, node->fanout, child, &start);
	tree->first_id += node->terminal + start;
	require_sound(tree->count > 0);
	CHECK_FOR_INTERRUPTS();
}

/* The last child whose key is at most "key", else the first.  Comparisons need no branch. */
static inline uint32
child_by_key(const TrieNode *node, uint8 key)
{
	uint32 guess = key - node->keys[0];

	/* Digits and serial numbers give keys without gaps. */
	if (guess < node->fanout && node->keys[guess] == key)
		return guess;

	uint32 child = 0;

	for (uint32 left = node->fanout; left > 1; left -= left / 2)
		child += (node->keys[child + left / 2] <= key) * (left / 2);
	return child;
}

/* The child that holds the value at this position among those of all the children. */
static inline uint32
child_by_position(const TrieNode *node, uint32 position)
{
	if (node->ids.width == 0)
		return position / (node->ids.total / node->fanout);

	uint32 child = 0;

	for (uint32 left = node->fanout; left > 1; left -= left / 2)
		child += (stored_bound(node->ids, child + left / 2) <= position) * (left / 2);
	return child;
}

uint32
trie_count(Bytes trie)
{
	return read_root(trie).count;
}

uint32
trie_rank(Bytes trie, Bytes value, bool *found)
{
	Subtree tree = read_root(trie);

	*found = false;
	if (tree.count == 0)
		return 0;
	while (tree.count > 1)
	{
		TrieNode node = read_node(&tree);
		size_t skip = node.label.length;
		int order = skip == 0
						? 0
						: bytes_compare(bytes_of(value.data, Min(value.length, skip)), node.label);

		if (order != 0)
			return tree.first_id + (order > 0 ? tree.count : 0);
		if (value.length == skip)
		{
			*found = node.terminal;
			return tree.first_id;
		}

		uint8 key = value.data[skip];
		uint32 child = child_by_key(&node, key);

		descend(&tree, &node, child);
		if (key != node.keys[child])
			return tree.first_id + (key > node.keys[child] ? tree.count : 0);
		value = bytes_of(value.data + skip + 1, value.length - skip - 1);
	}

	int order = bytes_compare(value, bytes_of(tree.data, tree.length));

	*found = order == 0;
	return tree.first_id + (order > 0);
}

void
trie_value(Bytes trie, uint32 id, StringInfo out)
{
	Subtree tree = read_root(trie);

	require_sound(id < tree.count);
	while (tree.count > 1)
	{
		TrieNode node = read_node(&tree);

		if (node.label.length > 0)
			appendBinaryStringInfo(out, (const char *) node.label.data, (int) node.label.length);
		if (node.terminal && id == tree.first_id)
			return;

		uint32 child = child_by_position(&node, id - tree.first_id - node.terminal);

		require_sound(child < node.fanout);
		appendStringInfoCharMacro(out, (char) node.keys[child]);
		descend(&tree, &node, child);
		require_sound(id - tree.first_id < tree.count);
	}
	if (tree.length > 0)
		appendBinaryStringInfo(out, (const char *) tree.data, (int) tree.length);
}
