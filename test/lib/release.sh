# shellcheck shell=bash
# The last release, from this repository's history. Source it after server.sh.

release=0.1.0
release_commit=c41a8ae4594894b95302634e2445dbb133536479

# False in an unpacked archive.
release_is_at_hand() {
	[[ -e .git ]] || return 1
	git cat-file -e "$release_commit" ||
		die "This clone lacks release $release. Run \"git fetch --unshallow\"."
}

# release_extract DIR [PATH...]
release_extract() {
	mkdir -p "$1"
	git archive "$release_commit" "${@:2}" | tar -x -C "$1"
}

# release_install [MAKE_ARGUMENT...]
#
# Makes a second installation, and exports its programs' directory as RELEASE_BIN. It has the
# release's library and today's scripts, like a server that has not been restarted since an install.
release_install() {
	release_is_at_hand || return 0
	test/setup release
	local dir=${server_dir:?}/release
	(
		umask 022
		release_extract "$dir/source"
		server_use "$dir"
		link_installation
		MAKEFLAGS='' make -s -j "$(nproc)" -C "$dir/source" install DESTDIR="$dir/install" \
			CHECKER= "$@"
		cp sql/cuboid--*--*.sql "$dir/install$("$PG_CONFIG" --sharedir)/extension"
	)
	RELEASE_BIN=$dir/install$("$PG_CONFIG" --bindir)
	export RELEASE_BIN
}

# release_lay_out_tests DIR: its regression scripts, expecting the differences that are allowed.
release_lay_out_tests() {
	local difference
	release_extract "$1" sql expected test/lib
	cp -R "$1/expected" "$1/original"
	for difference in test/differences/"$release"/*.diff; do
		[[ $(head -c 3 "$difference") != --- ]] || die "$difference gives no reasons."
		patch -s --fuzz=0 "$1/expected/$(basename "$difference" .diff).out" "$difference"
	done
}

# release_changed_tests DIR: prints the names of those that are not part of today's suite as they are.
# "kylin" comes last, since an import that it expects to fail now leaves a cube behind.
release_changed_tests() {
	local name file
	for name in $(basename -s .out "$1"/original/*.out | grep -vx kylin) kylin; do
		for file in "expected/$name.out" "sql/$name.sql" test/lib/{checks,writes}.sql; do
			if ! cmp -s "$file" "$1/${file/#expected/original}"; then
				echo "$name"
				break
			fi
		done
	done
}

# release_write_differences DIR TEST...: leaves DIR/TEST.diff for each that has failed.
release_write_differences() {
	local name
	for name in "${@:2}"; do
		cmp -s "$1"/{expected,results}/"$name.out" ||
			diff -U2 --label "$release" --label today "$1"/{original,results}/"$name.out" \
				>"$1/$name.diff" || true
	done
}
