//go:build e2e

package e2e

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/test/harness"
)

func (e *estate) testBackendFaults(t *testing.T) {
	for _, fault := range []struct {
		name          string
		begin, end    func()
		broken, sound probe
		message       string
	}{
		{"sshd restart", e.host.Stop, e.host.Restart, checkHealth, queryOrder, "(?i)ssh|connect"},
		{"Mapepire restart", e.database.stop, e.database.start, queryOrder, checkHealth, "refused"},
		{"black hole", func() { e.relay.BlackHole(true) }, func() { e.relay.BlackHole(false) }, checkHealth, searchLogs, "(?i)time|answer"},
	} {
		t.Run(fault.name, func(t *testing.T) {
			fault.begin()
			started := time.Now()
			message := e.agent().Fail(t, fault.broken.tool, fault.broken.args)
			t.Logf("after %.1f s: %s", time.Since(started).Seconds(), message)
			assert.Less(t, time.Since(started), 30*time.Second)
			assert.Regexp(t, fault.message, message)
			assert.NoError(t, fault.sound.try(e.agent()))
			fault.end()
			e.await(t, fault.broken)
		})
	}
}

func (e *estate) testAPIOutage(t *testing.T) {
	if os.Getenv("CLUSTER_DIR") == "" {
		t.Skip("only hack/cluster lets us stop its API server")
	}
	api := func(verb string) {
		_, err := run("", harness.Repository("hack", "cluster"), "api", verb)
		require.NoError(t, err)
	}
	before := podLives(t)
	newcomer := harness.HTTP(e.url, token(t, home, "agent", audience, "--duration=2h"))
	e.await(t, everyProbe...)

	e.underLoad(t, 8, 50*time.Millisecond, func() {
		time.Sleep(time.Second)
		api("stop")
		defer api("start")
		assert.ErrorContains(t, listAll.try(newcomer), "HTTP 503")
		time.Sleep(lasting(8*time.Second, time.Minute))
	})
	eventually(t, func(c *assert.CollectT) { assert.NoError(c, listAll.try(newcomer)) })

	// Both the pods and the operator must be watching again.
	back := time.Now()
	apply(t, syslogRoot("after-outage", "logs", "logs"))
	e.await(t, probe{searchLogs.tool, harness.Args{"root": "after-outage", "since": "2h"}, searchLogs.want})
	served := time.Since(back)
	awaitReason(t, "syslogroot/after-outage", "Valid")
	t.Logf("a new resource was served after %.1f s, and Ready after %.1f s", served.Seconds(), time.Since(back).Seconds())
	assert.Equal(t, before, podLives(t))
}
