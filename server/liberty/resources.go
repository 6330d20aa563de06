package liberty

import (
	"cmp"
	"context"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/answer"
	"github.com/triage-mcp/triage-mcp/server/remote"
)

// diskTimeout is for a df that waits on a dead network file system.
const diskTimeout = 5 * time.Second

// Resources is how close the host and the JVM are to their limits. What could not be found out is nil.
type Resources struct {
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

// Disks are the file systems that a server writes to.
type Disks struct {
	Deployment Disk `json:"deployment"`
	Logs       Disk `json:"logs"`
	Tmp        Disk `json:"tmp"`
	Root       Disk `json:"root"`
}

// Disk has either its usage, or a Detail that says why not.
type Disk struct {
	Available bool   `json:"available"`
	Detail    string `json:"detail,omitempty"`
	*DiskUsage
}

// DiskUsage is what df says. Some file systems count no inodes.
type DiskUsage struct {
	Filesystem      string   `json:"filesystem"`
	MountedOn       string   `json:"mounted_on"`
	TotalMB         int64    `json:"total_mb"`
	UsedMB          int64    `json:"used_mb"`
	AvailableMB     int64    `json:"available_mb"`
	UsedPct         float64  `json:"used_pct"`
	TotalInodes     *int64   `json:"total_inodes"`
	UsedInodes      *int64   `json:"used_inodes"`
	AvailableInodes *int64   `json:"available_inodes"`
	InodeUsedPct    *float64 `json:"inode_used_pct"`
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

// Resources reports disks, memory, descriptors and threads.
func (s *Server) Resources(ctx context.Context) (Resources, error) {
	r := Resources{Server: s.Address(), Coverage: answer.Whole()}
	var state *State
	var sections map[string]string
	err := s.run(ctx, func(state *State) remote.Script {
		var pid string
		if state.Process != nil {
			pid = strconv.Itoa(state.Process.PID)
		}
		return remote.Script{Text: resourcesScript, Args: append([]string{pid}, s.diskPaths(state)...)}
	}, func(current *State, out *remote.Output) (err error) {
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
	if err := state.checkExists(); err != nil {
		r.Missed("%v", err)
	}
	paths := s.diskPaths(state)
	r.DeploymentPathChecked = paths[0]
	blocks, inodes := diskTables(sections)
	r.addDisks(paths, blocks, inodes)
	kernel := parseKernelFiles(sections["kernel"])
	r.addHost(kernel)
	r.addProcess(state, kernel, sections["descriptors"])
	return r, nil
}

// diskPaths follow the order of Disks. A log directory that is yet to be made counts as the server's.
func (s *Server) diskPaths(state *State) []string {
	deployment := cmp.Or(state.Directories.Config, s.config.DeploymentDirectory, "/")
	return []string{deployment, cmp.Or(state.existingLogs, deployment), "/tmp", "/"}
}

var dfLine = regexp.MustCompile(`^(.*?)\s+(\d+|-)\s+(\d+|-)\s+(-?\d+|-)\s+(\d+%|-)\s+(/.*)$`)

var combinedDFLine = regexp.MustCompile(`(?m)^(.*?)((?: +[-\d]+%?){4})((?: +[-\d]+%?){4})( +/.*)$`)

// diskTables returns a line for each directory, as df -Pk and df -Pi print it.
func diskTables(sections map[string]string) (blocks, inodes string) {
	if blocks, separate := sections["dfk"]; separate {
		return blocks, sections["dfi"]
	}
	_, rows, _ := strings.Cut(sections["df"], "\n")
	return combinedDFLine.ReplaceAllString(rows, "$1$2$4"), combinedDFLine.ReplaceAllString(rows, "$1$3$4")
}

func (r *Resources) addDisks(paths []string, blocks, inodes string) {
	row := func(table string, i int) []string {
		if lines := strings.Split(table, "\n"); i < len(lines) {
			return dfLine.FindStringSubmatch(lines[i])
		}
		return nil
	}
	for i, disk := range []*Disk{&r.Disk.Deployment, &r.Disk.Logs, &r.Disk.Tmp, &r.Disk.Root} {
		b := row(blocks, i)
		if b == nil {
			disk.Detail = "df gave nothing for " + paths[i]
			r.Missed("%s", disk.Detail)
			continue
		}
		*disk = Disk{Available: true, DiskUsage: &DiskUsage{
			Filesystem: answer.Quote(b[1], 200), MountedOn: b[6], UsedPct: float64(integer(strings.TrimSuffix(b[5], "%"))),
			TotalMB: integer(b[2]) >> 10, UsedMB: integer(b[3]) >> 10, AvailableMB: max(0, integer(b[4])) >> 10,
		}}
		if n := row(inodes, i); n == nil {
			r.Missed("the host's df does not count inodes")
		} else if integer(n[2]) > 0 {
			disk.TotalInodes, disk.UsedInodes, disk.AvailableInodes = new(integer(n[2])), new(integer(n[3])), new(integer(n[4]))
			disk.InodeUsedPct = new(float64(integer(strings.TrimSuffix(n[5], "%"))))
		}
	}
}

func (r *Resources) addHost(kernel kernelFiles) {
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

// kernelFiles holds the lines that matter of files in /proc and /sys, by path.
type kernelFiles map[string]string

func parseKernelFiles(grepOutput string) kernelFiles {
	files := kernelFiles{}
	for line := range strings.Lines(grepOutput) {
		name, text, _ := strings.Cut(line, ":")
		files[name] += text
	}
	return files
}

// fields returns the words after a label that starts a line.
func (k kernelFiles) fields(file, label string) []string {
	for line := range strings.Lines(k[file]) {
		if rest, ok := strings.CutPrefix(line, label); ok {
			return strings.Fields(rest)
		}
	}
	return nil
}

// number returns the first of those words, or nil if it is absent or says that there is no limit.
func (k kernelFiles) number(file, label string) *int64 {
	return limit(k.fields(file, label), 0)
}

func limit(fields []string, i int) *int64 {
	if i >= len(fields) {
		return nil
	}
	n, err := strconv.ParseInt(fields[i], 10, 64)
	if err != nil || n > 1<<62 { // Control groups v1 write a huge number for none.
		return nil
	}
	return &n
}

func integer(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func orZero[T any](value *T) (zero T) {
	if value == nil {
		return zero
	}
	return *value
}

func percent(used, limit *int64) *float64 {
	if used == nil || orZero(limit) == 0 {
		return nil
	}
	return new(math.Round(1000*float64(*used)/float64(*limit)) / 10)
}
