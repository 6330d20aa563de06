package sshhost

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/stretchr/testify/require"
)

// Multiplexed connects OpenSSH's client with ControlMaster to a port, the host's or
// a Relay's. The function returned prepares a command on that connection.
func (h *Host) Multiplexed(port int) func(command string) *exec.Cmd {
	client := h.find("ssh")
	socket := h.path("control" + strconv.Itoa(port))
	knownHosts := h.write("known_hosts", "sshhost "+h.HostKey+"\n", 0o644)
	ssh := func(args ...string) *exec.Cmd {
		return exec.Command(client, append([]string{
			"-F", "none", "-S", socket, "-i", h.KeyFile, "-p", strconv.Itoa(port), "-l", h.User,
			"-o", "BatchMode=yes", "-o", "IdentitiesOnly=yes", "-o", "IdentityAgent=none", "-o", "HostKeyAlias=sshhost", "-o", "UserKnownHostsFile=" + knownHosts,
		}, args...)...)
	}
	master := ssh("-M", "-N", h.Address)
	require.NoError(h.tb, master.Start())
	h.tb.Cleanup(func() { _ = master.Process.Kill(); _ = master.Wait() })
	require.Eventually(h.tb, func() bool {
		found, _ := filepath.Glob(socket)
		return found != nil
	}, 30*time.Second, 5*time.Millisecond, "ssh did not connect")
	return func(command string) *exec.Cmd { return ssh(h.Address, command) }
}
