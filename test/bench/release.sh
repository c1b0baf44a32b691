# shellcheck shell=bash
# The section that runs the last release beside this checkout, on the same data.

# Restarts with the library of that version, and gives the database its extension and the cube.
switch_to() {
	if [[ $1 == "${release:?}" ]]; then
		PATH=$RELEASE_BIN:$PATH restart
		sql -c 'SET client_min_messages = warning' -c "CREATE EXTENSION cuboid VERSION '$release'"
	else
		restart
		server_create_extension
	fi
	create_cube '{}'

	# The restart has emptied the server's buffers.
	sql -o /dev/null -c 'SELECT count(*) FROM lineorder'
}

drop_extension() {
	sql -c 'SET client_min_messages = warning' -c 'DROP EXTENSION IF EXISTS cuboid CASCADE'
}

# The two take turns, so that drift in the machine's speed falls on both alike. Today's is last, and
# its cube stays.
section_release() {
	local i version
	if ! release_is_at_hand; then
		echo "Skipping release: the history of the repository is not here."
		return
	fi
	release_install ASSERTS=no
	forget "$release"
	forget today
	for ((i = 0; i < builds; i++)); do
		for version in "$release" today; do
			drop_extension
			switch_to "$version"
			time_build "$version"
			record_size "$version"
			time_cube_queries "$version"
		done
	done
}
