/*
 * value_table.h
 *	  Numbers byte strings from 1, in the order in which they are first seen.
 */
#ifndef CUBOID_VALUE_TABLE_H
#define CUBOID_VALUE_TABLE_H

#include "base/bytes.h"

typedef struct ValueTable ValueTable;

/* It grows in the memory context that is current here. */
extern ValueTable *value_table_create(void);
extern void value_table_free(ValueTable *table);

/* The value's number.  A new value is copied. */
extern uint32 value_table_add(ValueTable *table, Bytes value);

/* The same for many, and faster in a large table.  A value without data gets 0. */
extern void value_table_add_all(ValueTable *table, const Bytes *values, int count, uint32 *numbers);

/* 0 if the value is absent. */
extern uint32 value_table_find(const ValueTable *table, Bytes value);

/* The bytes last until the next value is added. */
extern Bytes value_table_get(const ValueTable *table, uint32 number);
extern void value_table_get_some(const ValueTable *table, const uint32 *numbers, int count,
								 Bytes *values);
extern uint32 value_table_count(const ValueTable *table);
extern size_t value_table_memory(const ValueTable *table);

/* Every number, in the byte order of its value. */
extern uint32 *value_table_sorted(const ValueTable *table);

#endif
