package cluster

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/triage-mcp/triage-mcp/api/v1alpha1"
)

// pins keeps one key per address, across all targets and jump hosts.
//
// Compare-and-swap settles a race on one target, but not one through two. So the
// key that holds is the first to appear in the watch, whose order is the same for
// every replica, and nobody logs in on a key before having seen it there.
type pins struct {
	targets *mirror[*v1alpha1.TriageTarget]

	mu sync.RWMutex
	// holders lists, by address, the targets that have a pin, in the order seen.
	holders map[string][]pinHolder
}

type pinHolder struct{ target, key string }

func (p *pins) observe(old, now *v1alpha1.TriageTarget) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, pin := range pinsOnlyIn(now, old) {
		p.holders[pin.Address] = append(p.holders[pin.Address], pinHolder{now.Name, pin.Key})
	}
	for _, pin := range pinsOnlyIn(old, now) {
		p.holders[pin.Address] = slices.DeleteFunc(p.holders[pin.Address], func(h pinHolder) bool { return h == pinHolder{old.Name, pin.Key} })
		if len(p.holders[pin.Address]) == 0 {
			delete(p.holders, pin.Address)
		}
	}
}

func pinsOnlyIn(target, other *v1alpha1.TriageTarget) (only []v1alpha1.PinnedHostKey) {
	if target == nil {
		return nil
	}
	for _, pin := range target.Status.PinnedHostKeys {
		if other == nil || !slices.Contains(other.Status.PinnedHostKeys, pin) {
			only = append(only, pin)
		}
	}
	return only
}

func (p *pins) key(address string) string {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if holders := p.holders[address]; len(holders) > 0 {
		return holders[0].key
	}
	return ""
}

// Pinned implements remote.Pins.
func (p *pins) Pinned(_ context.Context, address string) (string, error) {
	return p.key(strings.ToLower(address)), nil
}

// Pin implements remote.Pins.
func (p *pins) Pin(ctx context.Context, address, key string) (string, error) {
	address = strings.ToLower(address)
	if holds := p.key(address); holds != "" {
		return holds, nil
	}
	users := slices.DeleteFunc(p.targets.list(), func(t *v1alpha1.TriageTarget) bool { return !slices.Contains(undeclared(t), address) })
	if len(users) == 0 {
		return "", fmt.Errorf("no TriageTarget is left to keep the host key of %s", address)
	}
	keeper := slices.MinFunc(users, byAge).Name
	err := p.targets.updateStatus(ctx, keeper, func(t *v1alpha1.TriageTarget) bool {
		if pinIn(t, address) != "" {
			return false
		}
		t.Status.PinnedHostKeys = append(t.Status.PinnedHostKeys, v1alpha1.PinnedHostKey{Address: address, Key: key})
		return true
	})
	var holds string
	if err == nil {
		err = wait.PollUntilContextTimeout(ctx, 2*time.Millisecond, requestTimeout, true, func(context.Context) (bool, error) {
			holds = p.key(address)
			return holds != "", nil
		})
	}
	if err == nil && holds != key {
		// Another replica was first. Take our key back, or a restart could find it.
		err = p.targets.updateStatus(ctx, keeper, p.align)
	}
	if err != nil {
		// The cause can name the keeper, which the caller may have no right to know.
		p.targets.log.Warn("cannot pin a host key", zap.String("address", address), zap.Error(err))
		return "", fmt.Errorf("the host key of %s could not be stored in the Kubernetes API; try again, or declare hostKey", address)
	}
	return holds, nil
}

// align gives a target the pins of exactly the hosts for which it declares no key,
// so that a pin lasts while any target needs it. It says whether that changed any.
func (p *pins) align(target *v1alpha1.TriageTarget) bool {
	var want []v1alpha1.PinnedHostKey
	for _, address := range undeclared(target) {
		if key := cmp.Or(p.key(address), pinIn(target, address)); key != "" {
			want = append(want, v1alpha1.PinnedHostKey{Address: address, Key: key})
		}
	}
	changed := !slices.Equal(want, target.Status.PinnedHostKeys)
	target.Status.PinnedHostKeys = want
	return changed
}

// undeclared lists a target's addresses that have no hostKey, each once.
func undeclared(target *v1alpha1.TriageTarget) (addresses []string) {
	for _, login := range logins(target) {
		if login.HostKey == "" {
			addresses = append(addresses, net.JoinHostPort(strings.ToLower(login.Host), strconv.Itoa(int(login.Port))))
		}
	}
	return slices.Compact(addresses)
}

func pinIn(target *v1alpha1.TriageTarget, address string) string {
	for _, pin := range target.Status.PinnedHostKeys {
		if pin.Address == address {
			return pin.Key
		}
	}
	return ""
}
