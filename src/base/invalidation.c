/*
 * invalidation.c
 *	  News of changed relations, for all our caches.
 */
#include "postgres.h"

#include "base/invalidation.h"

#define MAX_LISTENERS 16

static RelcacheCallbackFunction listeners[MAX_LISTENERS];
static int listener_count;

static void
tell_listeners(Datum argument, Oid relid)
{
	for (int i = 0; i < listener_count; i++)
		listeners[i](argument, relid);
}

void
listen_to_relations(RelcacheCallbackFunction listener)
{
	for (int i = 0; i < listener_count; i++)
		if (listeners[i] == listener)
			return;
	if (listener_count == MAX_LISTENERS)
		elog(ERROR, "too many caches listen to relations");
	if (listener_count == 0)
		CacheRegisterRelcacheCallback(tell_listeners, 0);
	listeners[listener_count++] = listener;
}
