package cluster

import (
	"io"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// link is the network between one server and an API server that other tests share.
type link struct {
	address string
	mu      sync.Mutex
	down    bool
	open    []net.Conn
}

func startLink(t *testing.T, to string) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	l := &link{address: listener.Addr().String()}
	t.Cleanup(func() { listener.Close(); l.cut(true) })
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			l.connect(near, to)
		}
	}()
	return l
}

func (l *link) connect(near net.Conn, to string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.down {
		if far, err := net.Dial("tcp", to); err == nil {
			l.open = append(l.open, near, far)
			go func() { _, _ = io.Copy(near, far) }()
			go func() { _, _ = io.Copy(far, near) }()
			return
		}
	}
	near.Close()
}

func (l *link) cut(down bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, conn := range l.open {
		conn.Close()
	}
	l.down, l.open = down, nil
}
