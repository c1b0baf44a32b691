# shellcheck shell=bash
# The section that times random queries on random schemas, with cubes and without.

section_differential() {
	local dir=results/slower name value
	forget differential
	rm -rf "$dir"
	mkdir -p "$dir"
	test/setup test
	echo "Timing the queries of the differential test."
	perl -I test/lib test/bench/differential.pl "${SEED:-1}" "${SEEDS:-20}" "${ROWS:-100000}" "$dir" ||
		faults+=("The differential test failed.")
	sql -c 'SET client_min_messages = error' -c 'DROP SCHEMA IF EXISTS scenario, differential CASCADE'
	[[ -e $dir/figures ]] || return 0
	while IFS='=' read -r name value; do
		record figures differential "$name" <<<"$value"
	done <"$dir/figures"
}
