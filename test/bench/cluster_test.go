package bench

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/api/v1alpha1"
	"github.com/triage-mcp/triage-mcp/test/apiserver"
	"github.com/triage-mcp/triage-mcp/test/cluster"
	"github.com/triage-mcp/triage-mcp/test/harness"
	"github.com/triage-mcp/triage-mcp/test/libertysim"
	"github.com/triage-mcp/triage-mcp/test/mapepire"
	"github.com/triage-mcp/triage-mcp/test/sshhost"
)

// BenchmarkCluster serves a namespace from a real API server, with the operator running.
// With SOAK=1 the namespace grows to the whole of the largest estate that we state.
func BenchmarkCluster(b *testing.B) {
	harness.Binary(b)
	n := cluster.NewNamespace(b, apiserver.Start(b))
	system, err := mapepire.Start(mapepire.Options{Forget: true})
	require.NoError(b, err)
	b.Cleanup(system.Close)
	system.On("FROM ORDERS", mapepire.Table("ID INTEGER", []any{1}))
	host := sshhost.Start(b, sshhost.Options{})
	liberty := host.Liberty(libertysim.Options{})
	n.Apply(system.Manifest("prod"), host.Manifests(sshhost.Target{Server: liberty}), clusterToolSet("edited", "prod", "first"))
	server := n.Serve()
	server.Call(b, "first_0", harness.Args{"id": 1})

	bare := startBareServer(b, "hello")
	compare(b, comparison{
		job: "cluster: authenticated list_targets", referenceName: "bare mcp-go echo", goal: 1.3, rounds: 3000,
		ours:      func(int) { server.Fetch(b, "list_targets", nil) },
		reference: func(int) { bare.Fetch(b, "echo", nil) },
	})
	// Each round is timed from before the apply to the first answer of a tool that it defines.
	untilCallable := func(job, prefix string, goal float64, manifests func(name string) []string) {
		var times []time.Duration
		for round := range 9 {
			time.Sleep(200 * time.Millisecond)
			name := fmt.Sprint(prefix, round)
			times = append(times, timed(func() {
				n.Apply(manifests(name)...)
				cluster.Await(b, server.Client, name+"_0", harness.Args{"id": 1}, "")
			}))
		}
		recordFigure(job, median(times).Seconds()*1000, goal, "ms")
	}
	edit := func(name string) []string { return []string{clusterToolSet("edited", "prod", name)} }
	untilCallable("cluster: apply to callable", "edit", 100, edit)
	untilCallable("cluster: apply to callable, with a new Secret", "secret", 1000, func(name string) []string {
		return []string{system.Manifest(name), clusterToolSet("edited", name, name)}
	})

	targets, sets := make([]sshhost.Target, 100), make([]string, 20)
	if os.Getenv("SOAK") != "" {
		targets, sets = make([]sshhost.Target, 1000), make([]string, 200)
	}
	for i := range targets {
		targets[i] = sshhost.Target{Server: liberty, Name: fmt.Sprint("app-", i)}
	}
	for i := range sets {
		sets[i] = clusterToolSet(fmt.Sprint("set-", i), "prod", fmt.Sprint("set", i))
	}
	listed := len(server.ToolNames(b))
	n.Apply(host.Manifests(targets...))
	cluster.Await(b, server.Client, "health_check", harness.Args{"target": targets[len(targets)-1].Name}, "")
	require.Len(b, server.ToolNames(b), listed, "targets add no tools")
	n.Apply(sets...)
	awaitProbed(b, n)
	size := fmt.Sprintf("cluster of %d targets and %d tools", len(targets), 10*len(sets))
	untilCallable(size+": one edit to callable", "large", 200, edit)
	_, peak := server.MemoryMiB(b)
	recordFigure(size+": peak memory", peak, 200, "MiB")
}

func awaitProbed(b *testing.B, n *cluster.Namespace) {
	require.Eventually(b, func() bool {
		var list v1alpha1.TriageTargetList
		err := n.Client.List(b.Context(), &list)
		return err == nil && !slices.ContainsFunc(list.Items, func(t v1alpha1.TriageTarget) bool { return len(t.Status.Conditions) < 2 })
	}, 3*time.Minute, time.Second)
}

// clusterToolSet defines ten tools, prefix_0 to prefix_9.
func clusterToolSet(name, source, prefix string) string {
	var tools []string
	for i := range 10 {
		tools = append(tools, fmt.Sprintf(`%s_%d: {description: Rows, statement: "SELECT * FROM ORDERS WHERE ID = :id", parameters: [{name: id, type: integer}]}`, prefix, i))
	}
	return cluster.Manifest(v1alpha1.KindToolSet, name, "source: "+source+", tools: {"+strings.Join(tools, ", ")+"}")
}
