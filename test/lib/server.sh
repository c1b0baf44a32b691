# shellcheck shell=bash
# A private PostgreSQL server with the extension of this checkout. Source it from the top directory.
#
# All of a server lives in one directory, $server_dir:
#
#   install/  links to the installation that PG_CONFIG names, plus our extension
#   run/      the socket, the log and data/, closed to all but the server's user
#
# PostgreSQL finds its files relative to its executable, so a copy of that inside install/ sees
# our extension beside all the installed ones, and nothing is written to the system's directories.

export PG_CONFIG=${PG_CONFIG:-pg_config}

die() {
	echo "$*" >&2
	exit 1
}

# PostgreSQL refuses to run as root.
as_server_user() {
	if ((EUID == 0)); then
		(cd "$server_dir" && setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups \
			env HOME="$server_dir/run" USER=nobody LOGNAME=nobody "$@")
	else
		(cd "$server_dir" && "$@")
	fi
}

give_to_server_user() {
	((EUID != 0)) || chown -R nobody: "$@"
}

server_new_dir() {
	mktemp -d "${TMPDIR:-/tmp}/cuboid.XXXXXX"
}

# server_use DIR: points the functions below, and every client, at the server in DIR and no other.
server_use() {
	# By its full name, because PATH is about to lead to the copy.
	PG_CONFIG=$(command -v "$PG_CONFIG")
	server_dir=$(realpath "$1")
	server_bin=$server_dir/install$("$PG_CONFIG" --bindir)
	unset PGHOSTADDR PGSERVICE PGDATABASE PGOPTIONS PGDATA PGTZ PGDATESTYLE PGCLIENTENCODING
	export PATH=$server_bin:$PATH PGHOST=$server_dir/run PGPORT=5432 PGUSER=postgres
}

# server_use_throwaway: the same for a new directory, which is removed when the script ends.
server_use_throwaway() {
	server_use "$(server_new_dir)"
	trap server_remove EXIT
}

# conda-forge's programs do not look beside themselves. Their directories are strings padded with
# zeros for conda to fill in when it installs them; fill them in again in our copy.
repoint_program() {
	local option
	for option in --pkglibdir --sharedir; do
		OLD=$("$PG_CONFIG" "$option") ROOT=$server_dir/install perl -0777 -pi -e \
			's/\Q$ENV{OLD}\E\0{200}/pack "a" . length $&, "$ENV{ROOT}$ENV{OLD}"/ge' "$1"
	done
}

link_installation() {
	local option dir program
	rm -rf "$server_dir/install"
	for option in --bindir --pkglibdir --sharedir; do
		dir=$("$PG_CONFIG" "$option")
		mkdir -p "$server_dir/install$dir"
		cp -Rsf "$dir/." "$server_dir/install$dir"
	done
	find "$server_dir/install" -type l -name 'cuboid*' -delete

	# These look for the server's files from where they really are, so a link will not do.
	for program in postgres initdb pg_ctl pg_config pg_upgrade; do
		cp --remove-destination "$("$PG_CONFIG" --bindir)/$program" "$server_bin"
	done
	[[ $("$server_bin/pg_config" --sharedir) == "$server_dir"/* ]] ||
		repoint_program "$server_bin/postgres"
}

# Builds the extension and installs it for a server that is not running.
server_install() {
	local umask
	umask=$(umask)
	umask 022
	chmod 755 "$server_dir"
	link_installation
	MAKEFLAGS='' make -s -j "$(nproc)" install DESTDIR="$server_dir/install"
	umask "$umask"
}

# Creates the cluster unless it is there already.
server_init() {
	[[ ! -d $server_dir/run/data ]] || return 0
	mkdir -p "$server_dir/run"
	chmod 700 "$server_dir/run"
	give_to_server_user "$server_dir/run"
	as_server_user initdb -D run/data --username=postgres --auth=trust --encoding=UTF8 \
		--no-locale --no-sync >/dev/null
	echo "include 'private.conf'" >>"$server_dir/run/data/postgresql.conf"
}

# server_start [NAME=VALUE...]: the settings override those below, until the next start.
server_start() {
	server_init
	local setting
	for setting in listen_addresses= "unix_socket_directories=$PGHOST" "port=$PGPORT" \
		shared_preload_libraries=cuboid cuboid.auto_refresh=off fsync=off "$@"; do
		echo "${setting%%=*} = '${setting#*=}'"
	done | as_server_user tee run/data/private.conf >/dev/null
	as_server_user pg_ctl start -s -D run/data -l run/server.log -t 600 ||
		die "$(tail "$server_dir/run/server.log")"
}

# server_stop MODE
server_stop() {
	if as_server_user pg_ctl status -D run/data >/dev/null 2>&1; then
		as_server_user pg_ctl stop -s -D run/data -m "$1" -t 600
	fi
}

server_remove() {
	server_stop immediate
	rm -rf "$server_dir"/{install,old,release,run}
	rmdir "$server_dir"
}

# psql for scripts: quiet, unaffected by ~/.psqlrc, and failing at the first error.
sql() {
	LC_ALL=C psql -X -q -v ON_ERROR_STOP=1 "$@"
}

server_create_extension() {
	sql -c 'SET client_min_messages = warning' -c 'CREATE EXTENSION IF NOT EXISTS cuboid'
}

# Gives the database the install script of this checkout, and no cubes.
server_recreate_extension() {
	sql -c 'SET client_min_messages = warning' -c 'DROP EXTENSION IF EXISTS cuboid CASCADE' \
		-c 'CREATE EXTENSION cuboid'
}

# Turns the output of psql's \timing into bare milliseconds, one a line.
psql_times() {
	awk '$1 == "Time:" { print $2 }'
}
