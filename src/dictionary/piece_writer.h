/*
 * piece_writer.h
 *	  Storing ascending values as new pieces of a dictionary.
 */
#ifndef CUBOID_PIECE_WRITER_H
#define CUBOID_PIECE_WRITER_H

#include "dictionary/rows.h"
#include "dictionary/piece.h"

typedef struct PieceWriter PieceWriter;

/* Only "integers", which are eight bytes each, can form runs. */
extern PieceWriter *piece_writer_create(const RowAccess *access, uint32 first_code, bool integers,
										Encoding encoding);

/* Gives the next code to a value that sorts after the last. */
extern uint32 piece_writer_add(PieceWriter *writer, Bytes value);

/* Stores the rest, frees the writer and returns the next code. */
extern uint32 piece_writer_finish(PieceWriter *writer);

#endif
