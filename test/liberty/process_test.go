package liberty_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/server/liberty"
	"github.com/triage-mcp/triage-mcp/test/harness"
	"github.com/triage-mcp/triage-mcp/test/libertysim"
	"github.com/triage-mcp/triage-mcp/test/sshhost"
)

// standIn is a process that prints a line when it is ready, and then waits for input.
type standIn struct {
	pid   int
	input io.Writer
	ready func()
	stop  func()
}

func startStandIn(t *testing.T, owner *syscall.Credential, args ...string) standIn {
	t.Helper()
	command := &exec.Cmd{Path: "/bin/sh", Args: args, Dir: "/", Env: []string{"PATH=/usr/bin:/bin"}, SysProcAttr: &syscall.SysProcAttr{Credential: owner, Setpgid: true}}
	input, err := command.StdinPipe()
	require.NoError(t, err)
	output, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	lines := bufio.NewScanner(output)
	s := standIn{pid: command.Process.Pid, input: input, ready: func() { require.True(t, lines.Scan()) }, stop: func() {
		if command.ProcessState == nil {
			_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
			_, _ = io.Copy(io.Discard, output) // It ends when its forks have too.
			_ = command.Wait()
		}
	}}
	t.Cleanup(s.stop)
	s.ready()
	return s
}

func processOf(t *testing.T, p *harness.Process) (liberty.ProcessCheck, string) {
	t.Helper()
	health, text := answerOf[liberty.Health](t, p, "health_check", nil)
	return health.Process, text
}

const waiting = "echo ready; read line"

// None of these has a pid file, Liberty's environment or the server's working directory.
func TestProcessIsKnownByItsCommandLine(t *testing.T) {
	t.Parallel()
	sshhost.EachShell(t, sshhost.Options{}, func(t *testing.T, h *sshhost.Host) {
		name := fmt.Sprint("lone", h.Port) // Other tests' servers run on this machine too.
		sim := h.Liberty(libertysim.Options{Name: name, Stopped: true})
		jar := sim.Install + "/bin/tools/ws-server.jar"
		script := hostFile(t, h, "jdk/java", "exec 3<&0; (echo ready; read line <&3) & wait")
		h.Liberty(libertysim.Options{Name: name, UserDirectory: filepath.Join(h.Directory, "staging")})
		startStandIn(t, h.Owner(), "tail -f "+jar+" "+name, "-c", waiting)
		startStandIn(t, h.Owner(), "java", "-c", waiting, "-jar", jar, name+"-batch")
		startStandIn(t, h.Owner(), "java", "-c", waiting, "-jar", jar, name, "--status")
		p := serveServers(t, h, sim)

		for _, args := range [][]string{
			{"/bin/sh", script, "-jar", jar, name},
			{"java -Xmx1g -jar " + jar + " " + name, "-c", waiting},
			{"java " + jar + " " + name, "-c", waiting},
			{"java -Xmx1g com.ibm.ws.runtime.WsServer /config cell node " + name, "-c", waiting},
			{"/jdk/bin/java", "-c", waiting, "-jar", "bin/tools/ws-server.jar", name, "--clean"},
		} {
			process, text := processOf(t, p)
			assert.Equal(t, new(false), process.Running, text)
			jvm := startStandIn(t, h.Owner(), args...)
			process, text = processOf(t, p)
			assert.Equal(t, new(strconv.Itoa(jvm.pid)), process.PID, "%v: %s", args, text)
			assert.NotContains(t, text, "INCOMPLETE", args)
			jvm.stop()
		}

		// A launcher keeps its PID when it becomes the JVM.
		jvm := startStandIn(t, h.Owner(), "sh", "-c", fmt.Sprintf("%s; exec sh -c '%[1]s' -jar %s %s", waiting, jar, name))
		process, text := processOf(t, p)
		assert.Equal(t, new(false), process.Running, text)
		_, err := fmt.Fprintln(jvm.input)
		require.NoError(t, err)
		jvm.ready()
		process, text = processOf(t, p)
		assert.Equal(t, new(strconv.Itoa(jvm.pid)), process.PID, text)

		require.NoError(t, syscall.Kill(jvm.pid, syscall.SIGSTOP))
		require.Eventually(t, func() bool {
			stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", jvm.pid))
			return strings.Contains(string(stat), ") T ")
		}, 30*time.Second, time.Millisecond)
		process, text = processOf(t, p)
		assert.True(t, process.Suspended, text)
	})
}

func TestAnotherUsersProcessIsNotRuledOutByAGuess(t *testing.T) {
	t.Parallel()
	h := sshhost.Start(t, sshhost.Options{})
	if !h.Isolated {
		t.Skip("running a process as another user needs root")
	}
	name := fmt.Sprint("twin", h.Port)
	byDefault := h.Liberty(libertysim.Options{Name: name, Stopped: true})
	sim := h.Liberty(libertysim.Options{Name: name, UserDirectory: filepath.Join(h.Directory, "prod"), Owner: &syscall.Credential{Uid: 54322, Gid: 54322}})
	require.NoError(t, os.Remove(sim.Path("../.pid/"+name+".pid")))
	p := serveServers(t, h, sim)

	process, text := processOf(t, p)
	assert.Equal(t, new(strconv.Itoa(sim.PID())), process.PID, text)
	assert.Contains(t, text, "cannot tell")

	require.NoError(t, byDefault.Write("../.pid/"+name+".pid", strconv.Itoa(sim.PID())))
	process, text = processOf(t, p)
	assert.Equal(t, new(false), process.Running, text)
}

func TestJarOutsideARuntimeOpensNoDirectory(t *testing.T) {
	t.Parallel()
	h := sshhost.Start(t, sshhost.Options{})
	name := fmt.Sprint("stray", h.Port)
	private := hostFile(t, h, "etc/a.properties", "description=not-for-you")
	sim := h.Liberty(libertysim.Options{Name: name, Stopped: true, Files: map[string]string{"bootstrap.properties": "bootstrap.include=" + private}})
	startStandIn(t, h.Owner(), "java", "-c", waiting, "-jar", h.Directory+"/home/user/ws-server.jar", name)
	assert.NotContains(t, serveServers(t, h, sim).Call(t, "read_config", nil).Text, "not-for-you")
}
