package liberty

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/triage-mcp/triage-mcp/server/remote"
)

const dnsTimeout = 5 * time.Second

// resolveText looks all its arguments up at once. Each answer is one line, so that
// they cannot mix: the name, "ok" or "unknown", and words among which are the addresses.
const resolveText = `
have() { command -v "$1" >/dev/null; }
lookup() {
	if have getent; then
		getent ahosts "$1" || [ $? = 2 ] || getent hosts "$1" || [ $? = 2 ]
	elif have python3; then
		python3 -I -c 'import socket, sys
try: print(*{a[4][0] for a in socket.getaddrinfo(sys.argv[1], None)})
except socket.gaierror: pass' "$1"
	else
		listed=
		while read -r address names; do
			for name in ${names%%#*}; do [ "$name" != "$1" ] || listed="$listed ${address%%#*}"; done
		done </etc/hosts
		[ -z "$listed" ] || { echo $listed; return; }
		have nslookup || return
		reply=$(nslookup "$1")
		case $reply in *Name:*) echo ${reply#*Name:} ;; esac
	fi
}
set -f
section addresses
for wanted do
	{ if words=$(lookup "$wanted"); then echo "$wanted" ok $words; else echo "$wanted" unknown; fi; } &
done
wait
`

// resolution is what the host makes of a name.
type resolution struct {
	addresses []netip.Addr
	// unknown, unless empty, says why the host could not be asked.
	unknown string
}

func (r resolution) probed() []netip.Addr { return r.addresses[:min(len(r.addresses), maxAddresses)] }

func resolutionOf(d Dependency, resolved map[string]resolution) resolution {
	if address, err := netip.ParseAddr(d.Host); err == nil {
		return resolution{addresses: []netip.Addr{address.Unmap()}}
	}
	return resolved[d.Host]
}

func namesOf(wanted []Dependency) (names []string) {
	for _, d := range wanted {
		if _, err := netip.ParseAddr(d.Host); err != nil && !slices.Contains(names, d.Host) {
			names = append(names, d.Host)
		}
	}
	return names
}

func resolveScript(wanted []Dependency) remote.Script {
	return remote.Script{Text: resolveText, Args: namesOf(wanted)}
}

// readResolutions leaves a name that got no answer in time without addresses, as a failed lookup does.
func readResolutions(out *remote.Output, wanted []Dependency) (map[string]resolution, error) {
	out.Limit(dnsTimeout)
	sections, err := out.Sections()
	if err != nil && !errors.Is(err, remote.ErrLimit) {
		return nil, err
	}
	resolved := map[string]resolution{}
	if err == nil {
		for _, name := range namesOf(wanted) {
			resolved[name] = resolution{unknown: "the host could not look its name up; it needs getent, python3 or nslookup"}
		}
	}
	for line := range strings.Lines(sections["addresses"]) {
		words := strings.Fields(line)
		if len(words) < 2 || words[1] != "ok" {
			continue
		}
		var r resolution
		for _, word := range words[2:] {
			if address, err := netip.ParseAddr(word); err == nil && !slices.Contains(r.addresses, address.Unmap()) {
				r.addresses = append(r.addresses, address.Unmap())
			}
		}
		slices.SortFunc(r.addresses, netip.Addr.Compare)
		resolved[words[0]] = r
	}
	return resolved, nil
}
