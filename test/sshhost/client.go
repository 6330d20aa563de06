package sshhost

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/stretchr/testify/require"
)

// sshClient returns a function that prepares a run of OpenSSH's client, for a port of the host's or a Relay's.
func (h *Host) sshClient(port int, options ...string) func(args ...string) *exec.Cmd {
	client := h.find("ssh")
	options = append(options, "-F", "none", "-i", h.KeyFile, "-p", strconv.Itoa(port), "-l", h.User, "-o", "BatchMode=yes", "-o", "IdentitiesOnly=yes",
		"-o", "IdentityAgent=none", "-o", "HostKeyAlias=sshhost", "-o", "UserKnownHostsFile="+h.write("known_hosts", "sshhost "+h.HostKey+"\n", 0o644))
	return func(args ...string) *exec.Cmd { return exec.Command(client, slices.Concat(options, args)...) }
}

// Fresh returns a function that prepares a command on a connection of its own. It uses the
// quickest key exchange, since OpenSSH's default would make it an easy reference.
func (h *Host) Fresh(port int) func(command string) *exec.Cmd {
	ssh := h.sshClient(port, "-o", "KexAlgorithms=curve25519-sha256")
	return func(command string) *exec.Cmd { return ssh(h.Address, command) }
}

// Multiplexed connects OpenSSH's client with ControlMaster to a port, the host's or
// a Relay's. The function returned prepares a command on that connection.
func (h *Host) Multiplexed(port int) func(command string) *exec.Cmd {
	socket := h.path("control" + strconv.Itoa(port))
	ssh := h.sshClient(port, "-S", socket)
	master := ssh("-M", "-N", h.Address)
	require.NoError(h.tb, master.Start())
	h.tb.Cleanup(func() { _ = master.Process.Kill(); _ = master.Wait() })
	require.Eventually(h.tb, func() bool {
		found, _ := filepath.Glob(socket)
		return found != nil
	}, 30*time.Second, 5*time.Millisecond, "ssh did not connect")
	return func(command string) *exec.Cmd { return ssh(h.Address, command) }
}
