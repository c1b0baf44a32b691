/*
 * sizes.h
 *	  How large a user's table is, and how a size is written.
 */
#ifndef CUBOID_SIZES_H
#define CUBOID_SIZES_H

/* With those of its partitions, which it locks. */
extern int64 table_pages(Oid relid);

/* Such as "12 MB". */
extern char *size_text(int64 bytes);

#endif
