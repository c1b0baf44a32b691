# shellcheck shell=bash
# The sections that give a default build one core, or little memory.

section_one-core() {
	PGOPTIONS='-c max_parallel_maintenance_workers=0' time_builds one-core '{}'
}

# Megabytes of private memory in all of the server's processes.
server_memory() {
	local postmaster
	postmaster=$(head -n 1 "$server_dir/run/data/postmaster.pid")
	ps -o pid= --ppid "$postmaster" | awk '{
		status = "/proc/" $1 "/status"
		while ((getline line < status) > 0)
			if (split(line, field) && field[1] == "RssAnon:") total += field[2]
	} END { print int(total / 1024) }'
}

section_memory() {
	local idle build
	forget memory
	define_cube '{}'
	idle=$(server_memory)
	PGOPTIONS='-c maintenance_work_mem=64MB' time_build memory &
	build=$!
	while kill -0 "$build" 2>/dev/null; do
		echo $(($(server_memory) - idle))
		sleep 0.1
	done | sort -n | tail -n 1 | record figures memory 'peak MB, of 64'
	wait "$build"
}
