package liberty

import (
	"net/netip"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/server/answer"
)

// Nothing in this file connects to anything.

func TestWhatACallerMayProbe(t *testing.T) {
	allowList := []string{"*.corp.example", "10.0.*", "192.168.0.0/16", "mq:1414"}
	for target, allowed := range map[string][2]bool{ // Without the list, and with it.
		"169.254.169.254:80": {}, "[fe80::1]:22": {}, "[fe80::1%eth0]:22": {}, "[::ffff:169.254.0.1]:80": {}, "[fd00:ec2::254]:80": {},
		"DB.corp.example.:1": {true, true}, "corp.example.evil.example:1": {true, false}, "10.0.3.4:1": {true, true}, "10.0.evil.example:1": {true, false},
		"192.168.7.7:1": {true, true}, "mq:1414": {true, true}, "mq:22": {true, false},
	} {
		d, ok := parseTarget(target)
		require.True(t, ok, target)
		assert.Equal(t, allowed, [2]bool{permit(d, nil) == nil, permit(d, allowList) == nil}, target)
	}
}

func TestNameOfALinkLocalAddressIsNotProbed(t *testing.T) {
	d, _ := parseTarget("innocent.example:80")
	resolved := map[string]resolution{d.Host: {addresses: []netip.Addr{netip.MustParseAddr("169.254.169.254")}}}
	assert.Empty(t, plan([]Dependency{d}, resolved))
	c := Connectivity{Coverage: answer.Whole()}
	c.add(d, resolved[d.Host], nil, nil)
	assert.True(t, c.Results[0].Reachable == nil && !c.Complete)
}

func TestUnroutableFamilyDoesNotCount(t *testing.T) {
	d, _ := parseTarget("db.example:1")
	v4, v6 := netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("2001:db8::1")
	for _, c := range []struct {
		v4, v6           error
		reachable, fully bool
	}{
		{nil, syscall.ENETUNREACH, true, true},
		{nil, syscall.ECONNREFUSED, true, false},
		{syscall.ETIMEDOUT, syscall.EAFNOSUPPORT, false, false},
		{syscall.ENETUNREACH, syscall.ENETUNREACH, false, false},
	} {
		var result Connectivity
		result.add(d, resolution{addresses: []netip.Addr{v4, v6}}, map[probe]outcome{probeOf(d, v4): {err: c.v4}, probeOf(d, v6): {err: c.v6}}, nil)
		assert.Equal(t, [2]bool{c.reachable, c.fully}, [2]bool{*result.Results[0].Reachable, *result.Results[0].FullyReachable}, c)
	}
}

func TestURIIsOnlyAPath(t *testing.T) {
	for _, uri := range []string{"http://elsewhere/", "//elsewhere/", "@elsewhere/", ":1/x", "/a b", "/a\r\nHost: x", "/%zz"} {
		_, err := requestPath(uri)
		assert.Error(t, err, uri)
	}
	path, err := requestPath("health/ready?full=1")
	require.NoError(t, err)
	assert.Equal(t, "/health/ready?full=1", path)
}

func TestCommandLines(t *testing.T) {
	const jvm = "java -jar /wlp/bin/tools/ws-server.jar "
	for line, serves := range map[string]bool{
		jvm + "orders": true, jvm + "orders --clean --version=2": true, jvm + "orders-batch": false, jvm + "orders --status:start": false,
		jvm + "--stop orders": false, jvm + "shop --name=orders": false, "grep -jar ws-server.jar orders": false, "vi ws-server.jar orders": false,
		"java com.ibm.ws.runtime.WsServer /config cell node orders": true, "java com.ibm.ws.runtime.WsServer /config cell orders dmgr": false,
	} {
		assert.Equal(t, serves, (&Process{Args: strings.Fields(line)}).serves("orders"), line)
	}
}

func TestHostWithoutProc(t *testing.T) {
	now, err := parseClock("\n" + time.Now().In(time.FixedZone("", -5*3600)).Format("2006-01-02T15:04:05") + "EST EST .%N\n")
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now(), now.now, time.Minute)
	processes := parsePS("  41 2-03:04:05 /usr/java/bin/java -jar ws-server.jar orders\n", now)
	assert.Equal(t, 41, processes[0].PID)
	assert.Equal(t, 51*time.Hour+4*time.Minute+5*time.Second, now.now.Sub(processes[0].Started))
}

func TestNearestControlGroupLimit(t *testing.T) {
	var usage ProcessUsage
	usage.limitThreads("ulimit -u", new(int64(90)), new(int64(4096)))
	usage.addControlGroups(parseKernelFiles(`/cg/a/b/memory.max:max
/cg/a/b/memory.current:1048576
/cg/a/memory.max:1073741824
/cg/a/memory.current:1073741824
/cg/a/memory.stat:inactive_file 268435456
/cg/a/memory.events:oom_kill 2
/cg/a/pids.max:100
/cg/a/pids.current:95
/cg/memory/memory.limit_in_bytes:9223372036854771712
/cg/memory/memory.usage_in_bytes:5
`))
	assert.Equal(t, ProcessUsage{
		ThreadLimit: new(int64(100)), ThreadLimitSource: "cgroup pids.max", ThreadUsagePct: new(95.0),
		CgroupMemoryLimitMB: new(int64(1024)), CgroupMemoryUsedMB: new(int64(768)), CgroupMemoryUsedPct: new(75.0), CgroupOOMKills: new(int64(2)),
	}, usage)
}

// FuzzHostOutput checks that nothing a host or a caller sends can crash a parser.
func FuzzHostOutput(f *testing.F) {
	for _, seed := range []string{"", "1.5\n2027-01-02T10:00:00+0100 CET .5", "1 (a) b) S" + strings.Repeat(" 1", 20), "a b 1 2 3 4% /x y", "[::1]:80", "java\x00-jar"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		now, _ := parseClock(text)
		parseStat(text, now)
		for _, p := range append(parsePS(text, now), &Process{Args: parseCommandLine(text)}) {
			p.serves("orders")
		}
		var r Resources
		r.addDisks(make([]string, 4), text, text)
		r.addHost(parseKernelFiles(text))
		if d, ok := parseTarget(text); ok {
			assert.False(t, strings.HasPrefix(d.Host, "-"))
		}
		if path, err := requestPath(text); err == nil {
			assert.NotRegexp(t, `^[^/]|[ \r\n]`, path)
		}
	})
}
