// Package resources measures how close a host and a server's JVM are to their limits, from df and /proc.
package resources

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/liberty/survey"
	"github.com/triage-mcp/triage-mcp/server/remote"
)

// diskTimeout is for a df that waits on a dead network file system.
const diskTimeout = 5 * time.Second

// Report is how close the host and the JVM are to their limits. What could not be found out is nil.
type Report struct {
	Server                string       `json:"server"`
	DeploymentPathChecked string       `json:"deployment_path_checked"`
	Disk                  Disks        `json:"disk"`
	Memory                Memory       `json:"memory"`
	Process               ProcessUsage `json:"process"`
	// LoadAverage is over 1, 5 and 15 minutes.
	LoadAverage []float64 `json:"load_average,omitempty"`
	CPUs        int       `json:"cpus,omitempty"`
	answer.Coverage
}

// Memory is the host's.
type Memory struct {
	TotalMB     *int64 `json:"total_mb"`
	UsedMB      *int64 `json:"used_mb"`
	FreeMB      *int64 `json:"free_mb"`
	AvailableMB *int64 `json:"available_mb"`
	SwapTotalMB *int64 `json:"swap_total_mb"`
	SwapUsedMB  *int64 `json:"swap_used_mb"`
	SwapFreeMB  *int64 `json:"swap_free_mb"`
	Source      string `json:"source"`
}

// resourcesScript takes the PID, which may be empty, and the directories. One grep
// reads every kernel file, and df comes last because it can hang. GNU's gives blocks
// and inodes in one run; any other, or a missing directory, takes more.
const resourcesScript = `
pid=$1; shift
files='/proc/meminfo /proc/loadavg /sys/devices/system/cpu/online'
descriptors() { [ -r "/proc/$pid/fd" ] && set -- "/proc/$pid/fd"/* && [ -L "$1" ] && echo $#; }
if [ -n "$pid" ] && [ -r "/proc/$pid/status" ]; then
	section descriptors; descriptors
	files="$files /proc/$pid/status /proc/$pid/limits"
	while IFS=: read -r id controllers group; do
		case $controllers in
		'') names='memory.max memory.current memory.events memory.stat pids.max pids.current' ;;
		memory) names='memory.limit_in_bytes memory.usage_in_bytes memory.oom_control memory.stat' ;;
		pids) names='pids.max pids.current' ;;
		*) continue ;;
		esac
		group=${group%/}
		while :; do
			for name in $names; do files="$files /sys/fs/cgroup/$controllers$group/$name"; done
			[ -n "$group" ] || break
			group=${group%/*}
		done
	done <"/proc/$pid/cgroup"
fi
section kernel
set -f
grep -E '^([0-9]|max$|Mem|Swap|Buffers|Cached|Vm(RSS|Swap)|Threads|Max (open|proc)|oom_kill |(total_)?inactive_file)' $files
table=$(df -k --output=source,size,used,avail,pcent,itotal,iused,iavail,ipcent,target "$@") &&
	case $table in *Avail*IUse%*) section df; printf '%s\n' "$table"; exit ;; esac
for unit in k i; do
	section df$unit
	if table=$(df -P$unit "$@"); then
		printf '%s\n' "${table#*
}"
	else
		for directory do table=$(df -P$unit "$directory") || table=; printf '%s\n' "${table##*
}"; done
	fi
done
`

// Measure reports disks, memory, descriptors and threads.
func Measure(ctx context.Context, tracker *survey.Tracker) (Report, error) {
	r := Report{Coverage: answer.Whole()}
	var state *survey.State
	var sections map[string]string
	err := tracker.Run(ctx, func(state *survey.State) remote.Script {
		var pid string
		if state.Process != nil {
			pid = strconv.Itoa(state.Process.PID)
		}
		return remote.Script{Text: resourcesScript, Args: append([]string{pid}, diskPaths(state)...)}
	}, func(current *survey.State, out *remote.Output) (err error) {
		out.Limit(diskTimeout)
		state = current
		sections, err = out.Sections()
		return err
	})
	if state == nil {
		return r, err
	}
	if errors.Is(err, remote.ErrLimit) {
		r.Missed("the host did not finish within %s; a file system may be hung", diskTimeout)
	} else if err != nil {
		r.Missed("%v", err)
	}
	if err := state.CheckExists(); err != nil {
		r.Missed("%v", err)
	}
	paths := diskPaths(state)
	r.DeploymentPathChecked = paths[0]
	blocks, inodes := diskTables(sections)
	r.addDisks(paths, blocks, inodes)
	kernel := parseKernelFiles(sections["kernel"])
	r.addHost(kernel)
	r.addProcess(state, kernel, sections["descriptors"])
	return r, nil
}

func (r *Report) addHost(kernel kernelFiles) {
	for _, field := range strings.Fields(kernel["/proc/loadavg"]) {
		if load, err := strconv.ParseFloat(field, 64); err == nil && len(r.LoadAverage) < 3 {
			r.LoadAverage = append(r.LoadAverage, load)
		}
	}
	for _, span := range strings.FieldsFunc(kernel["/sys/devices/system/cpu/online"], func(r rune) bool { return r == ',' || r == '\n' }) {
		first, last, _ := strings.Cut(span, "-")
		r.CPUs += int(integer(cmp.Or(last, first))-integer(first)) + 1
	}
	if kernel.number("/proc/meminfo", "MemTotal:") == nil {
		r.Memory.Source = "unavailable"
		r.Missed("the host's /proc/meminfo could not be read, so its memory is not known")
		return
	}
	mb := func(name string) int64 { return orZero(kernel.number("/proc/meminfo", name+":")) >> 10 }
	available := mb("MemAvailable")
	if kernel.number("/proc/meminfo", "MemAvailable:") == nil { // Before Linux 3.14.
		available = mb("MemFree") + mb("Buffers") + mb("Cached")
	}
	r.Memory = Memory{
		TotalMB: new(mb("MemTotal")), UsedMB: new(mb("MemTotal") - available), FreeMB: new(mb("MemFree")), AvailableMB: &available,
		SwapTotalMB: new(mb("SwapTotal")), SwapUsedMB: new(mb("SwapTotal") - mb("SwapFree")), SwapFreeMB: new(mb("SwapFree")), Source: "/proc/meminfo",
	}
}
