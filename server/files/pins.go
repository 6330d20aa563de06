package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// knownHosts keeps pins in OpenSSH's format, so that ssh-keygen -R can remove one.
type knownHosts struct{ file stateFile }

func (k knownHosts) Pinned(_ context.Context, address string) (string, error) {
	content, err := k.file.read()
	if err != nil {
		return "", err
	}
	return k.find(content, address)
}

func (k knownHosts) Pin(ctx context.Context, address, key string) (holds string, err error) {
	err = k.file.update(ctx, func(content []byte) ([]byte, error) {
		if holds, err = k.find(content, address); err != nil || holds != "" {
			return nil, err
		}
		holds = key
		if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
			content = append(content, '\n')
		}
		return fmt.Appendf(content, "%s %s\n", hostPattern(address), key), nil
	})
	if err != nil {
		return "", err
	}
	return holds, nil
}

// find fails on a line that it cannot read: that may be this host's pin.
func (k knownHosts) find(content []byte, address string) (string, error) {
	want, number := hostPattern(address), 0
	for line := range bytes.Lines(bytes.TrimPrefix(content, []byte("\ufeff"))) {
		number++
		marker, hosts, key, _, _, err := ssh.ParseKnownHosts(line)
		switch {
		case errors.Is(err, io.EOF): // blank, or a comment
		case err != nil:
			return "", fmt.Errorf("%s:%d: %w; repair or remove the line", k.file, number, err)
		case marker != "" || strings.HasPrefix(hosts[0], "|"):
			return "", fmt.Errorf("%s:%d: hashed names and markers are not read here; put them in the Secret's known_hosts", k.file, number)
		case slices.ContainsFunc(hosts, func(host string) bool { return strings.EqualFold(host, want) }):
			return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))), nil
		}
	}
	return "", nil
}

func hostPattern(address string) string { return knownhosts.Normalize(strings.ToLower(address)) }
