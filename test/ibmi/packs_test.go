package ibmi

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/triage-mcp/triage-mcp/api/v1alpha1"
	"github.com/triage-mcp/triage-mcp/server/tools"
	"github.com/triage-mcp/triage-mcp/test/apiserver"
	"github.com/triage-mcp/triage-mcp/test/harness"
	"github.com/triage-mcp/triage-mcp/test/mapepire"
)

// declared is a tool as read from a pack by other means than the product's.
type declared struct {
	Enabled    *bool
	Statement  string
	Parameters []struct {
		Name, Type string
		Enum       []string
		Default    any
	}
	Security struct{ ReadOnly *bool }
}

// sharedPacks copies IBM's packs with only the port changed, since 8076 may be taken.
func sharedPacks(t *testing.T, sim *mapepire.Server) (directory string, byFile map[string]map[string]declared) {
	t.Helper()
	originals, err := filepath.Glob(filepath.Join(harness.Shared(t, "ibmi-toolpacks"), "*", "*.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, originals)
	directory, byFile = t.TempDir(), map[string]map[string]declared{}
	for _, original := range originals {
		content, err := os.ReadFile(original)
		require.NoError(t, err)
		file := filepath.Join(directory, filepath.Base(original))
		require.NoError(t, os.WriteFile(file, []byte(strings.ReplaceAll(string(content), "port: 8076", fmt.Sprint("port: ", sim.Port))), 0o600))
		var pack struct{ Tools map[string]declared }
		require.NoError(t, yaml.Unmarshal(content, &pack))
		maps.DeleteFunc(pack.Tools, func(_ string, tool declared) bool { return tool.Enabled != nil && !*tool.Enabled })
		byFile[file] = pack.Tools
	}
	return directory, byFile
}

func packCommand(t *testing.T, arguments ...string) *exec.Cmd {
	t.Helper()
	command := harness.Command(t, arguments...)
	command.Dir = t.TempDir()
	command.Env = append(command.Env, "DB2i_HOST=127.0.0.1", "DB2i_USER="+mapepire.User, "DB2i_PASS="+mapepire.Password)
	return command
}

// checkTool calls a tool with a distinct value for each argument that has no default. IBM's
// packs have no :name inside a literal, so a regular expression can say what should be sent.
func checkTool(t *testing.T, client *harness.Client, sim *mapepire.Server, name string, tool declared) {
	t.Helper()
	arguments, bound := args{}, map[string][]string{}
	for _, p := range tool.Parameters {
		switch {
		case p.Default != nil:
			bound[p.Name] = []string{fmt.Sprint(p.Default)}
		case p.Type == "array":
			bound[p.Name] = []string{"A'", "B"}
			arguments[p.Name] = bound[p.Name]
		default:
			value := append(p.Enum, "'; --"+p.Name)[0]
			arguments[p.Name], bound[p.Name] = value, []string{value}
		}
	}
	var parameters []string
	sql := regexp.MustCompile(`:\w+`).ReplaceAllStringFunc(tool.Statement, func(marker string) string {
		values, ok := bound[marker[1:]]
		if !ok {
			return marker
		}
		parameters = append(parameters, values...)
		return "?" + strings.Repeat(", ?", len(values)-1)
	})
	require.True(t, try(t, client, name, arguments).Success, name)
	sent := last(t, sim)
	assert.Equal(t, sql, sent.SQL, name)
	assert.Equal(t, parameters, sent.Parameters, name)
	assert.Equal(t, tool.Security.ReadOnly == nil || *tool.Security.ReadOnly, strings.Contains(sent.Properties, "access=read only"), name)
}

func sqlToolNames(t *testing.T, client *harness.Client) []string {
	t.Helper()
	return slices.DeleteFunc(client.ToolNames(t), func(name string) bool { return slices.Contains(tools.BuiltinNames(), name) })
}

func TestSharedPacksAloneAndTogether(t *testing.T) {
	sim := simulator(t)
	sim.On("", numbered(1))
	directory, byFile := sharedPacks(t, sim)
	together := harness.StdioCommand(t, packCommand(t, "serve", "--tools", directory))
	count := 0
	for file, declared := range byFile {
		alone := harness.StdioCommand(t, packCommand(t, "serve", "-t", file))
		assert.Subset(t, alone.ToolNames(t), slices.Collect(maps.Keys(declared)))
		assert.Subset(t, slices.Collect(maps.Keys(declared)), sqlToolNames(t, alone.Client))
		for name, tool := range declared {
			checkTool(t, alone.Client, sim, name, tool)
			checkTool(t, together.Client, sim, name, tool)
			count++
		}
		alone.Stop()
	}

	// The official server takes 201,059 bytes for 75 tools.
	listing, err := together.Raw("tools/list", args{})
	require.NoError(t, err)
	assert.Less(t, len(listing)/count, 201059/75/3)

	// The files as they are, port and all, and with no variable set.
	output, err := harness.Command(t, "serve", "--tools", harness.Shared(t, "ibmi-toolpacks"), "--list-toolsets", "-ts", "performance,text2sql").Output()
	require.NoError(t, err)
	assert.Regexp(t, `^performance +11 tools.*\ntext2sql +4 tools.*\n$`, string(output))
}

func TestImportedPacksServeTheSameTools(t *testing.T) {
	sim := simulator(t)
	sim.On("", numbered(1))
	directory, byFile := sharedPacks(t, sim)
	command := packCommand(t, "import", directory)
	var notes strings.Builder
	command.Stderr = &notes
	output, err := command.Output()
	require.NoError(t, err, notes.String())
	assert.NotContains(t, string(output)+notes.String(), mapepire.Password)
	assert.Contains(t, string(output), "name: security-vulnerability-assessment\n")
	assert.Equal(t, 1, strings.Count(notes.String(), "kubectl create secret"), "the sources share one login")

	// What is served is what the API server stored, after its pruning and defaults.
	cluster := apiserver.Start(t)
	namespace := cluster.Namespace(t)
	var stored string
	for _, document := range strings.Split(string(output), "---\n")[1:] {
		var object unstructured.Unstructured
		require.NoError(t, yaml.Unmarshal([]byte(document), &object))
		object.SetNamespace(namespace)
		require.NoError(t, cluster.Client.Create(t.Context(), &object, client.FieldValidation("Strict")))
		text, err := yaml.Marshal(map[string]any{"apiVersion": object.GetAPIVersion(), "kind": object.GetKind(), "metadata": args{"name": object.GetName()}, "spec": object.Object["spec"]})
		require.NoError(t, err)
		stored += "---\n" + string(text)
	}
	var sources v1alpha1.IBMiSourceList
	require.NoError(t, cluster.Client.List(t.Context(), &sources, client.InNamespace(namespace)))
	stored += fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {username: %s, password: %s}}\n",
		sources.Items[0].Spec.SecretRef.Name, mapepire.User, mapepire.Password)

	imported := harness.Stdio(t, "-f", write(t, "imported.yaml", stored))
	original := harness.StdioCommand(t, packCommand(t, "serve", "--tools", directory, "--builtin-tools"))
	want, err := original.Raw("tools/list", args{})
	require.NoError(t, err)
	got, err := imported.Raw("tools/list", args{})
	require.NoError(t, err)
	assert.JSONEq(t, string(want), string(got))
	for _, declared := range byFile {
		for name, tool := range declared {
			if !slices.Contains(tools.BuiltinNames(), name) {
				checkTool(t, imported.Client, sim, name, tool)
			}
		}
	}
}
