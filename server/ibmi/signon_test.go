package ibmi_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/server/ibmi"
	"github.com/triage-mcp/triage-mcp/server/reach"
	simulator "github.com/triage-mcp/triage-mcp/test/mapepire"
)

type ledger struct {
	mu     sync.Mutex
	record ibmi.SignOn
	down   error
}

func (l *ledger) Update(_ context.Context, _ ibmi.Credential, change func(ibmi.SignOn) (ibmi.SignOn, error)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.down != nil {
		return l.down
	}
	next, err := change(l.record)
	if err == nil {
		l.record = next
	}
	return err
}

func rejectedEverywhere(t *testing.T, replicas []*ibmi.System) {
	t.Helper()
	concurrently(8*len(replicas), func(i int) {
		assert.Equal(t, reach.CredentialsRejected, reach.Why(echo(t.Context(), replicas[i%len(replicas)], "a")))
	})
}

func TestAWrongPasswordCostsOneSignOn(t *testing.T) {
	sim, config := start(t, simulator.Options{Password: "other", SignOnDelay: 20 * time.Millisecond})
	shared := &ledger{}
	rejectedEverywhere(t, []*ibmi.System{open(t, shared, config), open(t, shared, config), open(t, shared, config)})
	restarted := open(t, shared, config)
	err := restarted.Probe(t.Context())
	assert.ErrorContains(t, err, "Password is incorrect")
	assert.NotContains(t, err.Error(), config.Password)
	assert.Len(t, sim.SignOns(), 1)

	sim.SetPassword(config.Password)
	assert.Error(t, restarted.Probe(t.Context()))
	config.Revision = "2"
	assert.NoError(t, open(t, shared, config).Probe(t.Context()))
	assert.Len(t, sim.SignOns(), 2)
}

func TestAPasswordChangedOnTheSystemCostsOneSignOn(t *testing.T) {
	sim, config := start(t, simulator.Options{SignOnDelay: 20 * time.Millisecond})
	shared := &ledger{}
	replicas := []*ibmi.System{open(t, shared, config), open(t, shared, config), open(t, shared, config)}
	for _, replica := range replicas {
		require.NoError(t, replica.Probe(t.Context()))
	}
	sim.SetPassword("other")
	sim.DropConnections()
	rejectedEverywhere(t, replicas)
	assert.Len(t, sim.SignOns(), len(replicas)+1)
}

func TestARejectionIsRecordedAfterItsCallerHasLeft(t *testing.T) {
	sim, config := start(t, simulator.Options{Password: "other"})
	shared := &ledger{}
	sim.Stall()
	ctx, leave := context.WithCancel(t.Context())
	go func() {
		assert.Eventually(t, func() bool { return len(sim.SignOns()) == 1 }, 20*time.Second, time.Millisecond)
		leave()
	}()
	require.ErrorIs(t, open(t, shared, config).Probe(ctx), context.Canceled)
	sim.Resume()
	assert.Equal(t, reach.CredentialsRejected, reach.Why(open(t, shared, config).Probe(t.Context())))
	assert.Len(t, sim.SignOns(), 1)
}

func TestADatabaseThatIsDownIsNotARejection(t *testing.T) {
	sim, config := start(t, simulator.Options{})
	system := open(t, &ledger{record: ibmi.SignOn{State: ibmi.SignOnTrying, Since: time.Now().Add(-time.Hour)}}, config)
	sim.FailSignOns("The application requester cannot establish the connection. (Connection refused)")
	assert.ErrorContains(t, system.Probe(t.Context()), "could not open a database connection")
	sim.FailSignOns("")
	assert.NoError(t, system.Probe(t.Context()))
}

func TestWithoutTheLedgerOnlyAProvenPasswordIsUsed(t *testing.T) {
	sim, config := start(t, simulator.Options{})
	shared := &ledger{}
	proven := open(t, shared, config)
	require.NoError(t, proven.Probe(t.Context()))
	shared.down = errors.New("the API server is down")
	sim.DropConnections()
	assert.NoError(t, proven.Probe(t.Context()))
	assert.ErrorContains(t, open(t, shared, config).Probe(t.Context()), "the password was not tried")
	assert.Len(t, sim.SignOns(), 2)
}

// A short-lived process can finish its work on one connection while it is opening another.
func TestAClosedSystemLeavesNoTurnTaken(t *testing.T) {
	sim, config := start(t, simulator.Options{SignOnDelay: 200 * time.Millisecond})
	shared := &ledger{}
	system := open(t, shared, config)
	_, err := system.Health(t.Context())
	require.NoError(t, err)
	system.Close()
	assert.Equal(t, ibmi.SignOnAccepted, shared.record.State)
	assert.Less(t, len(sim.SignOns()), 5, "those that are no longer needed are not made")
}

func TestAnUnansweredSignOnIsNeitherRepeatedNorARejection(t *testing.T) {
	sim, config := start(t, simulator.Options{})
	system := open(t, &ledger{}, config)
	sim.Stall()
	go func() {
		assert.Eventually(t, func() bool { return len(sim.SignOns()) == 1 }, 20*time.Second, time.Millisecond)
		sim.DropConnections()
		sim.Resume()
	}()
	assert.ErrorContains(t, system.Probe(t.Context()), "signing on to")
	assert.Len(t, sim.SignOns(), 1)
	assert.NoError(t, system.Probe(t.Context()))
}

func TestALoginThatWouldBeMangledIsRefused(t *testing.T) {
	for _, password := range []string{"", "a:b", "a;b", "caf\xe9", "a\x00b\x00", "a\nb"} {
		assert.Error(t, ibmi.CheckLogin("OPS", password), "%q", password)
	}
	assert.NoError(t, ibmi.CheckLogin("OPS", "café #1 "))
}
