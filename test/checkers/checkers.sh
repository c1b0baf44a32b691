# shellcheck shell=bash
# Runs the server of test/lib/server.sh under the checker that CHECKER names, if it names one.

# sanitizer_preload RUNTIME: prints the value of LD_PRELOAD.
sanitizer_preload() {
	local early=${server_dir:?}/install/start_early.so
	(umask 022 && cc -shared -fPIC -Wl,-z,initfirst -o "$early" test/checkers/start_early.c)
	echo "$1:$early"
}

# The command that goes in front of the server's. Each report is a file in the given directory.
checker_command() {
	case $CHECKER in
	sanitizers)
		echo "env LD_PRELOAD=$(sanitizer_preload "$(gcc -print-file-name=libasan.so)")" \
			"ASAN_OPTIONS=detect_leaks=0:quarantine_size_mb=32:log_path=$1/report" \
			"UBSAN_OPTIONS=print_stacktrace=1:log_path=$1/report"
		;;
	valgrind)
		echo "valgrind --quiet --leak-check=no --num-callers=20 --log-file=$1/report.%p" \
			"--suppressions=$server_dir/install/valgrind.supp"
		;;
	*) die "There is no checker \"$CHECKER\"." ;;
	esac
}

# Comes between server_install and server_start.
checker_install() {
	[[ -n ${CHECKER:-} ]] || return 0
	local command
	command=$(checker_command "${server_dir:?}/run/reports")
	server_init
	as_server_user mkdir run/reports
	install -m 644 test/checkers/valgrind.supp "$server_dir/install"
	mv "${server_bin:?}/postgres" "$server_bin/postgres.checked"
	printf '#!/bin/sh\nexec %s %s "$@"\n' "$command" "$server_bin/postgres.checked" |
		install /dev/stdin "$server_bin/postgres"
}

# Prints the reports and copies them to results/. Fails if there are any.
checker_report() {
	[[ -n ${CHECKER:-} ]] || return 0
	! find "$server_dir/run/reports" -type f -size +0 -exec cp {} results \; -exec head -n 40 {} + |
		grep .
}
