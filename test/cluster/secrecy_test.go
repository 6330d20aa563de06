package cluster

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/triage-mcp/triage-mcp/api/v1alpha1"
	"github.com/triage-mcp/triage-mcp/test/estate"
	"github.com/triage-mcp/triage-mcp/test/harness"
	"github.com/triage-mcp/triage-mcp/test/libertysim"
	"github.com/triage-mcp/triage-mcp/test/sshhost"
)

// Every name that an outsider must not learn contains "hidden", and every secret "CANARY".
const guess = "hiddeX"

// testNothingIsLearnt tries all that a privileged caller is offered, as that caller and as three outsiders.
func testNothingIsLearnt(t *testing.T, n *Namespace) {
	host, system, volume := sshhost.Start(t, sshhost.Options{}), startSystem(t, "CANARY-right"), t.TempDir()
	hidden := host.Liberty(libertysim.Options{Name: "hidden-target", Files: map[string]string{"server.env": "DB_PASSWORD=CANARY-env\n"}})
	require.NoError(t, hidden.Append("logs/messages.log", libertysim.Line(time.Now(), 'E', "SRVE0777E: refused, password=CANARY-log")))
	require.NoError(t, os.Mkdir(filepath.Join(volume, "hidden-syslog"), 0o755))
	line := time.Now().UTC().Format(time.RFC3339) + " hidden-host hidden-syslog app ERR refused, password=CANARY-syslog\n"
	require.NoError(t, os.WriteFile(filepath.Join(volume, "hidden-syslog", time.Now().UTC().Format(time.DateOnly)+".log"), []byte(line), 0o644))
	shop := map[string]string{"app": "shop"}
	n.Apply(
		host.Manifests(sshhost.Target{Server: hidden, Labels: shop},
			sshhost.Target{Server: hidden, Name: "hidden-broken", Spec: map[string]any{"secretRef": map[string]string{"name": "hidden-key"}}},
			sshhost.Target{Server: host.Liberty(libertysim.Options{Name: "mine"}), Labels: shop}),
		Secret("hidden-key", map[string]string{"ssh-privatekey": "CANARY-key", "passphrase": "CANARY-phrase"}),
		login("hidden-db", "CANARY-right", system), source("hidden-source", "hidden-db", system),
		login("hidden-bad", "CANARY-wrong", system), source("hidden-rejected", "hidden-bad", system),
		Manifest(v1alpha1.KindSyslogRoot, "hidden-root", "volume: {persistentVolumeClaim: {claimName: logs}}"),
		Manifest(v1alpha1.KindToolSet, "hidden-view", `include: ["*"], selector: {matchLabels: {app: none}}`),
		Manifest(v1alpha1.KindToolSet, "hidden-set", `source: hidden-source, tools: {hidden_tool: {description: Rows, statement: "SELECT * FROM ORDERS"}}`),
	)
	server := n.Serve("--volume", "logs="+volume, "--log-level", "debug", "--metrics-address", "127.0.0.1:0")
	requests := everyRequest(t, server.Client)

	var told strings.Builder
	for _, r := range requests {
		told.WriteString(r.send(server.Client))
	}
	for _, want := range []string{"hidden-target", "hidden-syslog", "hidden_tool", "first-order", "REDACTED"} {
		require.Contains(t, told.String(), want, "the privileged caller is told")
	}

	elsewhere := n.Namespace(t)
	n.Grant(t, elsewhere, "privileged", Use("*"))
	n.Grant(t, n.Name, "narrow", Use("triagetargets", "mine"))
	for name, token := range map[string]string{
		"no rights":         n.Token(t, n.Name, "nobody", "triage-mcp"),
		"another target":    n.Token(t, n.Name, "narrow", "triage-mcp"),
		"another namespace": n.Token(t, elsewhere, "privileged", "triage-mcp"),
	} {
		outsider := harness.HTTP(server.URL, token)
		for _, r := range requests {
			// A real name must get the answer of one that does not exist, which names nothing.
			wrong := r.misspelt()
			answer := wrong.send(outsider)
			assert.NotContains(t, answer, "hidden", "%s: %v", name, wrong)
			if fmt.Sprint(wrong) != fmt.Sprint(r) {
				assert.Equal(t, answer, strings.ReplaceAll(r.send(outsider), "hidden", guess), "%s: %v", name, r)
			}
		}
		for _, view := range []string{"/hidden-set", "/hidden-view"} {
			for _, tool := range []string{"list_targets", "triage", "syslog_sources_tool", "hidden_tool"} {
				assert.Equal(t, http.StatusNotFound, callStatus(t, server.URL+view, token, tool), "%s: %s at %s", name, tool, view)
			}
			list := request{"tools/list", harness.Args{}}
			assert.Equal(t, list.send(harness.HTTP(server.URL+"/absent", token)), list.send(harness.HTTP(server.URL+view, token)))
		}
		assert.NotContains(t, get(t, strings.TrimSuffix(server.URL, "mcp")+"healthz", token), "hidden", name)
	}

	n.awaitReachable(t, "hidden-target", "Reachable")
	metrics := regexp.MustCompile(`serving metrics.*(127\.0\.0\.1:\d+)`).FindStringSubmatch(server.Log())
	require.NotNil(t, metrics, server.Log())
	for place, text := range map[string]string{
		"answers": told.String(), "server log": server.Log(), "operator log": n.Operator.Log(),
		"metrics": get(t, "http://"+metrics[1]+"/metrics", ""), "status and events": n.dump(t),
	} {
		require.NotEmpty(t, text, place)
		for _, canary := range []string{"CANARY", base64.StdEncoding.EncodeToString([]byte("CANARY")), strings.Split(host.PrivateKey, "\n")[4], "eyJhbGci"} {
			assert.NotContains(t, text, canary, place)
		}
	}
}

type request struct {
	method string
	params harness.Args
}

var replyID = regexp.MustCompile(`"id":\d+`)

func (r request) send(c *harness.Client) string {
	reply, err := c.Raw(r.method, r.params)
	return fmt.Sprint(replyID.ReplaceAllString(string(reply), ""), err)
}

func (r request) misspelt() request {
	encoded, _ := json.Marshal(r.params)
	wrong := request{method: r.method}
	_ = json.Unmarshal([]byte(strings.ReplaceAll(string(encoded), "hidden", guess)), &wrong.params)
	return wrong
}

// everyRequest asks for each tool with and without the names of hidden resources, and for each resource and prompt.
func everyRequest(t *testing.T, privileged *harness.Client) (requests []request) {
	var offered struct {
		Tools []struct {
			Name        string
			InputSchema struct{ Properties map[string]any }
		}
		Resources []struct{ URI string }
		Prompts   []struct {
			Name      string
			Arguments []struct{ Name string }
		}
	}
	for _, method := range []string{"tools/list", "resources/list", "resources/templates/list", "prompts/list"} {
		require.NoError(t, privileged.Request(method, harness.Args{}, &offered))
		requests = append(requests, request{method, harness.Args{}})
	}
	require.Greater(t, len(offered.Tools), 20)
	for _, tool := range offered.Tools {
		usual := harness.Args{}
		for _, call := range estate.Calls {
			if call.Tool == tool.Name {
				maps.Copy(usual, call.Args)
			}
		}
		delete(usual, "target")
		call := func(argument, value string) {
			if args := maps.Clone(usual); argument == "" || tool.InputSchema.Properties[argument] != nil {
				if argument != "" {
					args[argument] = value
				}
				requests = append(requests, request{"tools/call", harness.Args{"name": tool.Name, "arguments": args}})
			}
		}
		call("", "")
		call("target", "mine")
		call("target", "hidden-target")
		call("target", "hidden-broken")
		call("selector", "app=shop")
		call("root", "hidden-root")
		call("source", "hidden-source")
		call("source", "hidden-rejected")
		call("source", "hidden-syslog")
	}
	for _, resource := range offered.Resources {
		requests = append(requests, request{"resources/read", harness.Args{"uri": resource.URI}})
	}
	for _, prompt := range offered.Prompts {
		requests = append(requests, request{"prompts/get", harness.Args{"name": prompt.Name, "arguments": harness.Args{prompt.Arguments[0].Name: "hidden-target"}}})
	}
	return requests
}

// callStatus calls a tool with no handshake before it, as the stateless revision allows.
func callStatus(t *testing.T, url, token, tool string) int {
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"_meta":{`+
		`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`, tool)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	require.NoError(t, err)
	request.Header = http.Header{
		"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"},
		"Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {tool},
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

func get(t *testing.T, url, token string) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(body)
}

func (n *Namespace) dump(t *testing.T) string {
	lists := []client.ObjectList{&v1alpha1.TriageTargetList{}, &v1alpha1.SyslogRootList{}, &v1alpha1.IBMiSourceList{}, &v1alpha1.ToolSetList{}, &corev1.EventList{}}
	for _, list := range lists {
		require.NoError(t, n.Client.List(t.Context(), list, client.InNamespace(n.Name)))
	}
	encoded, err := json.Marshal(lists)
	require.NoError(t, err)
	return string(encoded)
}
