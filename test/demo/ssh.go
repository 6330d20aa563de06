package main

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/crypto/ssh"
)

// sshHost stands in for sshd. It runs commands as the current user, so it listens on
// loopback only and admits one key, which is made for this run.
type sshHost struct {
	port              int
	hostKey, loginKey string
	listener          net.Listener
}

func newKey() (ed25519.PrivateKey, ssh.Signer, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, nil, err
	}
	signer, err := ssh.NewSignerFromKey(key)
	return key, signer, err
}

func startSSH() (*sshHost, error) {
	_, hostKey, err := newKey()
	if err != nil {
		return nil, err
	}
	private, login, err := newKey()
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKey(private, "")
	if err != nil {
		return nil, err
	}
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), login.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return nil, nil
	}}
	config.AddHostKey(hostKey)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go serveSSH(connection, config)
		}
	}()
	return &sshHost{
		port: listener.Addr().(*net.TCPAddr).Port, listener: listener, loginKey: string(pem.EncodeToMemory(block)),
		hostKey: strings.TrimSpace(string(ssh.MarshalAuthorizedKey(hostKey.PublicKey()))),
	}, nil
}

func (h *sshHost) close() { _ = h.listener.Close() }

func serveSSH(connection net.Conn, config *ssh.ServerConfig) {
	defer connection.Close()
	_, channels, requests, err := ssh.NewServerConn(connection, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for asked := range channels {
		switch asked.ChannelType() {
		case "session":
			go serveSession(asked)
		case "direct-tcpip":
			go forward(asked)
		default:
			_ = asked.Reject(ssh.UnknownChannelType, "not supported")
		}
	}
}

func serveSession(asked ssh.NewChannel) {
	channel, requests, err := asked.Accept()
	if err != nil {
		return
	}
	for request := range requests {
		var payload struct{ Command string }
		switch {
		case request.Type == "exec" && ssh.Unmarshal(request.Payload, &payload) == nil:
			_ = request.Reply(true, nil)
			go execute(channel, "-c", payload.Command)
		case request.Type == "shell":
			_ = request.Reply(true, nil)
			go execute(channel)
		default:
			_ = request.Reply(false, nil)
		}
	}
}

// execute runs sh in a session of its own, as sshd does. Its input ends when the channel closes.
func execute(channel ssh.Channel, args ...string) {
	defer channel.Close()
	shell := exec.Command("sh", args...)
	shell.Env, shell.SysProcAttr = []string{"PATH=" + os.Getenv("PATH")}, &syscall.SysProcAttr{Setsid: true}
	shell.Stdout, shell.Stderr = channel, channel.Stderr()
	stdin, err := shell.StdinPipe()
	if err != nil || shell.Start() != nil {
		return
	}
	go func() {
		_, _ = io.Copy(stdin, channel)
		_ = stdin.Close()
	}()
	_ = shell.Wait() // The exit code says how it ended.
	_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(shell.ProcessState.ExitCode())}))
}

// forward connects a channel to a port on loopback, and to nothing else.
func forward(asked ssh.NewChannel) {
	var to struct {
		Host     string
		Port     uint32
		From     string
		FromPort uint32
	}
	if ssh.Unmarshal(asked.ExtraData(), &to) != nil || !net.ParseIP(to.Host).IsLoopback() {
		_ = asked.Reject(ssh.ConnectionFailed, "Network is unreachable")
		return
	}
	connection, err := net.Dial("tcp", net.JoinHostPort(to.Host, strconv.Itoa(int(to.Port))))
	if err != nil {
		_ = asked.Reject(ssh.ConnectionFailed, "Connection refused")
		return
	}
	defer connection.Close()
	channel, requests, err := asked.Accept()
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	go func() {
		_, _ = io.Copy(channel, connection)
		_ = channel.Close()
	}()
	_, _ = io.Copy(connection, channel)
}
