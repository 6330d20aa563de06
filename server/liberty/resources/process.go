package resources

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/triage-mcp/triage-mcp/server/liberty/survey"
)

// ProcessUsage is the JVM's use of what it is allowed. A limit is nil where there is none.
type ProcessUsage struct {
	Found               bool     `json:"found"`
	PID                 *string  `json:"pid"`
	OpenFileDescriptors *int64   `json:"open_file_descriptors"`
	FDSoftLimit         *int64   `json:"fd_soft_limit"`
	FDHardLimit         *int64   `json:"fd_hard_limit"`
	FDUsagePct          *float64 `json:"fd_usage_pct"`

	Threads *int64 `json:"threads,omitempty"`
	// ThreadLimit is the nearer of the user's and the control group's, as ThreadLimitSource says.
	ThreadLimit       *int64   `json:"thread_limit,omitempty"`
	ThreadLimitSource string   `json:"thread_limit_source,omitempty"`
	ThreadUsagePct    *float64 `json:"thread_usage_pct,omitempty"`

	RSSMB  *int64 `json:"rss_mb,omitempty"`
	SwapMB *int64 `json:"swap_mb,omitempty"`
	// HeapMaxMB is -Xmx. Resident memory holds more than the heap, so it can pass 100%.
	HeapMaxMB       *int64   `json:"heap_max_mb,omitempty"`
	RSSOfHeapMaxPct *float64 `json:"rss_of_heap_max_pct,omitempty"`

	// The control group is the one nearest its limit. Its usage leaves out cache that the kernel would drop first.
	CgroupMemoryLimitMB *int64   `json:"cgroup_memory_limit_mb,omitempty"`
	CgroupMemoryUsedMB  *int64   `json:"cgroup_memory_used_mb,omitempty"`
	CgroupMemoryUsedPct *float64 `json:"cgroup_memory_used_pct,omitempty"`
	CgroupOOMKills      *int64   `json:"cgroup_oom_kills,omitempty"`
}

func (r *Report) addProcess(state *survey.State, kernel kernelFiles, descriptors string) {
	if state.ProcessDoubt != "" {
		r.Missed("%s", state.ProcessDoubt)
	}
	if state.Process == nil {
		return
	}
	pid := strconv.Itoa(state.Process.PID)
	status, limits := "/proc/"+pid+"/status", "/proc/"+pid+"/limits"
	p := &r.Process
	*p = ProcessUsage{
		Found: true, PID: &pid, OpenFileDescriptors: limit(strings.Fields(descriptors), 0),
		FDSoftLimit: kernel.number(limits, "Max open files"), FDHardLimit: limit(kernel.fields(limits, "Max open files"), 1),
		Threads: kernel.number(status, "Threads:"), HeapMaxMB: shifted(maxHeap(state), 20),
		RSSMB: shifted(kernel.number(status, "VmRSS:"), 10), SwapMB: shifted(kernel.number(status, "VmSwap:"), 10),
	}
	p.FDUsagePct, p.RSSOfHeapMaxPct = percent(p.OpenFileDescriptors, p.FDSoftLimit), percent(p.RSSMB, p.HeapMaxMB)
	p.limitThreads("ulimit -u", p.Threads, kernel.number(limits, "Max processes"))
	p.addControlGroups(kernel)

	if p.Threads == nil {
		r.Missed("the host's /proc shows nothing of the process, so its descriptors, threads and memory are not known")
	} else if p.OpenFileDescriptors == nil {
		r.Missed("open descriptors were not counted: permission denied, since only the JVM's own user may list them")
	}
	if p.HeapMaxMB != nil && p.CgroupMemoryLimitMB != nil && *p.HeapMaxMB >= *p.CgroupMemoryLimitMB {
		r.Note("the heap may grow to %d MB, but the control group allows %d MB in all", *p.HeapMaxMB, *p.CgroupMemoryLimitMB)
	}
}

func shifted(n *int64, bits int) *int64 {
	if n == nil {
		return nil
	}
	return new(*n >> bits)
}

func (p *ProcessUsage) limitThreads(source string, used, most *int64) {
	if pct := percent(used, most); pct != nil && (p.ThreadLimit == nil || *pct > *p.ThreadUsagePct) {
		p.ThreadLimit, p.ThreadLimitSource, p.ThreadUsagePct = most, source, pct
	}
}

// addControlGroups looks at the process's groups and their parents, in version 1 or 2.
func (p *ProcessUsage) addControlGroups(kernel kernelFiles) {
	for _, file := range slices.Sorted(maps.Keys(kernel)) {
		group, name := path.Split(file)
		most := kernel.number(file, "")
		if name == "pids.max" {
			p.limitThreads("cgroup pids.max", kernel.number(group+"pids.current", ""), most)
		}
		if name != "memory.max" && name != "memory.limit_in_bytes" {
			continue
		}
		used := cmp.Or(kernel.number(group+"memory.current", ""), kernel.number(group+"memory.usage_in_bytes", ""))
		if used != nil {
			*used -= min(*used, orZero(cmp.Or(kernel.number(group+"memory.stat", "total_inactive_file "), kernel.number(group+"memory.stat", "inactive_file "))))
		}
		if pct := percent(used, most); pct != nil && *pct >= orZero(p.CgroupMemoryUsedPct) {
			p.CgroupMemoryLimitMB, p.CgroupMemoryUsedMB, p.CgroupMemoryUsedPct = shifted(most, 20), shifted(used, 20), pct
			p.CgroupOOMKills = cmp.Or(kernel.number(group+"memory.events", "oom_kill "), kernel.number(group+"memory.oom_control", "oom_kill "))
		}
	}
}

var heapOption = regexp.MustCompile(`^(?:-Xmx|-XX:MaxHeapSize=)(\d{1,15})([kKmMgGtT]?)$`)

// maxHeap returns the last -Xmx in bytes: the command line's, or else that of jvm.options.
func maxHeap(state *survey.State) (size *int64) {
	var options []string
	for _, option := range state.Config.JVMOptions {
		options = append(options, option.Value)
	}
	for _, option := range append(options, state.Process.Args...) {
		if match := heapOption.FindStringSubmatch(option); match != nil {
			size = new(integer(match[1]) << (10 * strings.Index("bkmgt", strings.ToLower(match[2]))))
		}
	}
	return size
}
