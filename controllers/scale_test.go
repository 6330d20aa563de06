package controllers_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/triage-mcp/triage-mcp/api/v1alpha1"
)

// TestSoakLargeEstate times 1,000 targets and 200 ToolSets of ten tools, in 20 namespaces, from the first create to the last Ready.
func TestSoakLargeEstate(t *testing.T) {
	if os.Getenv("SOAK") == "" {
		t.Skip("set SOAK=1")
	}
	r := install(t, 20)
	var creates errgroup.Group
	creates.SetLimit(8)
	started := time.Now()
	for _, namespace := range r.watched {
		for _, text := range largeNamespace(t) {
			object := &unstructured.Unstructured{}
			require.NoError(t, yaml.Unmarshal([]byte(text), object))
			object.SetNamespace(namespace)
			creates.Go(func() error { return r.Client.Create(t.Context(), object) })
		}
	}
	require.NoError(t, creates.Wait())
	created := time.Since(started)

	require.EventuallyWithT(t, func(c *assert.CollectT) {
		var targets v1alpha1.TriageTargetList
		var sets v1alpha1.ToolSetList
		require.NoError(c, r.Client.List(t.Context(), &targets))
		require.NoError(c, r.Client.List(t.Context(), &sets))
		require.Equal(c, []int{1000, 200}, []int{len(targets.Items), len(sets.Items)})
		for _, target := range targets.Items {
			require.True(c, meta.IsStatusConditionTrue(target.Conditions(), v1alpha1.ConditionReady))
		}
		for _, set := range sets.Items {
			require.True(c, meta.IsStatusConditionTrue(set.Conditions(), v1alpha1.ConditionReady))
		}
	}, 5*time.Minute, time.Second)
	ready := time.Since(started)
	_, peak := r.operator.MemoryMiB(t)
	t.Logf("created after %.1f s, all Ready after %.1f s; the operator peaked at %.0f MiB", created.Seconds(), ready.Seconds(), peak)
	assert.Less(t, ready, 30*time.Second)
	r.requireRest(t)
}

func largeNamespace(t *testing.T) []string {
	manifests := []string{secret(t, "login"), source("prod", "login")}
	for i := range 50 {
		manifests = append(manifests, target(fmt.Sprint("app-", i), "login", ""))
	}
	for i := range 10 {
		var tools []string
		for j := range 10 {
			tools = append(tools, fmt.Sprintf(`tool_%d_%d: {description: Rows, statement: "SELECT * FROM T%[2]d WHERE ID = :id", parameters: [{name: id, type: integer}]}`, i, j))
		}
		manifests = append(manifests, manifest(v1alpha1.KindToolSet, fmt.Sprint("set-", i), "source: prod, tools: {"+strings.Join(tools, ", ")+"}"))
	}
	return manifests
}
