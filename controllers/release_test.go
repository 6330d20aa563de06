package controllers_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/triage-mcp/triage-mcp/api/v1alpha1"
	"github.com/triage-mcp/triage-mcp/test/apiserver"
	"github.com/triage-mcp/triage-mcp/test/harness"
)

// release is the chart on a real API server. There is no kubelet, so the test
// runs the operator, with the arguments and the rights that the chart gives it.
type release struct {
	*apiserver.Server
	own          string
	watched      []string
	operatorArgs []string
	operator     *harness.Process
}

func install(t *testing.T, watched int, values ...string) *release {
	t.Helper()
	r := &release{Server: apiserver.Start(t)}
	r.own = r.Namespace(t)
	for range watched {
		r.watched = append(r.watched, r.Namespace(t))
	}
	manifests := render(t, append(values, "--namespace", r.own, "--set", "watchNamespaces={"+strings.Join(r.watched, ",")+"}")...)
	r.must(t, manifests, "apply", "--server-side", "-f", "-")
	r.operatorArgs = r.operatorPodArgs(t)
	r.startOperator(t)
	return r
}

func render(t *testing.T, args ...string) string {
	t.Helper()
	args = append([]string{"template", "test", harness.Repository("charts", "triage-mcp"), "--kube-version", "1.30.0"}, args...)
	output, err := exec.Command("helm", args...).CombinedOutput()
	require.NoError(t, err, string(output))
	return string(output)
}

func (r *release) operatorPodArgs(t *testing.T) []string {
	t.Helper()
	var deployment appsv1.Deployment
	require.NoError(t, r.Client.Get(t.Context(), client.ObjectKey{Namespace: r.own, Name: "triage-mcp-operator"}, &deployment))
	pod := deployment.Spec.Template.Spec
	config, err := clientcmd.LoadFromFile(r.Kubeconfig)
	require.NoError(t, err)
	config.AuthInfos[config.Contexts[config.CurrentContext].AuthInfo] = &clientcmdapi.AuthInfo{Token: r.Token(t, r.own, pod.ServiceAccountName)}
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(*config, kubeconfig))
	return append(pod.Containers[0].Args, "--kubeconfig", kubeconfig, "--health-address=0", "--metrics-address=0")
}

func (r *release) startOperator(t *testing.T) {
	t.Helper()
	operator := harness.StdioCommand(t, harness.Command(t, r.operatorArgs...))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(operator.Log())
		}
	})
	r.operator = operator
}

func (r *release) kubectl(input string, args ...string) (string, error) {
	command := exec.Command(r.Environment.ControlPlane.KubectlPath, args...)
	command.Env = append(os.Environ(), "KUBECONFIG="+r.Kubeconfig, "KUBECACHEDIR="+filepath.Dir(r.Kubeconfig))
	command.Stdin = strings.NewReader(input)
	output, err := command.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, output)
	}
	return string(bytes.TrimSpace(output)), err
}

func (r *release) must(t *testing.T, input string, args ...string) string {
	t.Helper()
	output, err := r.kubectl(input, args...)
	require.NoError(t, err)
	return output
}

func (r *release) apply(t *testing.T, namespace string, manifests ...string) {
	t.Helper()
	r.must(t, strings.Join(manifests, "\n---\n"), "apply", "-n", namespace, "-f", "-")
}

func manifest(kind v1alpha1.Kind, name, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s}}", v1alpha1.GroupVersion, kind, name, spec)
}

func target(name, secret, more string) string {
	return manifest(v1alpha1.KindTriageTarget, name, "host: 127.0.0.1, user: ops, deploymentDirectory: /wlp, application: a, secretRef: {name: "+secret+"}, "+more)
}

func source(name, secret string) string {
	return manifest(v1alpha1.KindIBMiSource, name, "host: 127.0.0.1, secretRef: {name: "+secret+"}")
}

func root(name, claim string) string {
	return manifest(v1alpha1.KindSyslogRoot, name, "readGroup: 4, volume: {persistentVolumeClaim: {claimName: "+claim+"}}")
}

func toolSet(name, source, statement string) string {
	return manifest(v1alpha1.KindToolSet, name, fmt.Sprintf("source: %s, tools: {jobs: {description: Jobs, statement: %q}}", source, statement))
}

// secret suits both a target and a source.
func secret(t *testing.T, name string) string {
	key, err := ssh.MarshalPrivateKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)), "")
	require.NoError(t, err)
	return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {ssh-privatekey: %q, username: OPS, password: canary-password}}", name, pem.EncodeToMemory(key))
}

func eventually(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, time.Minute, 20*time.Millisecond)
}

// awaitReady waits until Ready gives a reason for the resource's current generation.
func (r *release) awaitReady(t *testing.T, namespace string, kind v1alpha1.Kind, name, reason string) (ready metav1.Condition) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(string(kind)))
		require.NoError(c, r.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object))
		var typed struct {
			Status v1alpha1.Status `json:"status"`
		}
		require.NoError(c, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed))
		found := meta.FindStatusCondition(typed.Status.Conditions, v1alpha1.ConditionReady)
		require.NotNil(c, found)
		require.Equal(c, reason, found.Reason, found.Message)
		require.Equal(c, object.GetGeneration(), found.ObservedGeneration)
		ready = *found
	})
	return ready
}

// await waits until the operator's child of some type passes a check.
func await[Child client.Object](t *testing.T, r *release, namespace string, child Child, check func(*assert.CollectT, Child)) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		require.NoError(c, r.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "triage-mcp"}, child))
		check(c, child)
	})
}

var writeCount = regexp.MustCompile(`(?m)^apiserver_request_total\{.*resource="(?:triagetargets|syslogroots|ibmisources|toolsets|deployments|services|` +
	`serviceaccounts|roles|rolebindings|poddisruptionbudgets)".*verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*\} \d+$`)

// writes counts requests as the API server does, so it includes those that changed nothing.
func (r *release) writes(t *testing.T) []string {
	t.Helper()
	counters := writeCount.FindAllString(r.must(t, "", "get", "--raw", "/metrics"), -1)
	require.NotEmpty(t, counters)
	return counters
}

// requireRest restarts the operator, which makes it look at everything again, and expects no write.
func (r *release) requireRest(t *testing.T) {
	t.Helper()
	r.operator.Stop()
	before := r.writes(t)
	r.startOperator(t)
	eventually(t, func(c *assert.CollectT) { assert.Equal(c, 2, strings.Count(r.operator.Log(), "Starting workers")) })
	time.Sleep(2 * time.Second)
	assert.Equal(t, before, r.writes(t))
	assert.NotRegexp(t, `"msg":"(created|updated)"|"level":"error"`, r.operator.Log())
}
