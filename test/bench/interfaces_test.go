package bench

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/test/estate"
	"github.com/triage-mcp/triage-mcp/test/harness"
)

// BenchmarkInterfaces times every tool on a small estate: warm over HTTP and
// stdio, and as a whole "triage-mcp call" process, which connects anew each time.
func BenchmarkInterfaces(b *testing.B) {
	manifests := estate.Start(b)
	overHTTP, overStdio := harness.Serve(b, "-f", manifests), harness.Stdio(b, "-f", manifests)
	typical := func(rounds int, work func()) string {
		var times []time.Duration
		for range rounds {
			times = append(times, timed(work))
		}
		return milliseconds(median(times))
	}
	interfaceTable = []string{"| Tool | HTTP | stdio | `call --url` | `call -f` |", "|---|---|---|---|---|"}
	for _, call := range estate.Calls {
		command := func(input ...string) func() {
			words := append([]string{"call", call.Tool}, input...)
			for name, value := range call.Args {
				if _, isText := value.(string); !isText {
					value, _ = json.Marshal(value)
				}
				words = append(words, fmt.Sprintf("%s=%s", name, value))
			}
			return func() {
				output, err := harness.Command(b, words...).CombinedOutput()
				require.NoError(b, err, "%s", output)
			}
		}
		interfaceTable = append(interfaceTable, fmt.Sprintf("| `%s` | %s | %s | %s | %s |", call.Tool,
			typical(21, func() { overHTTP.Fetch(b, call.Tool, call.Args) }), typical(21, func() { overStdio.Fetch(b, call.Tool, call.Args) }),
			typical(3, command("--url", overHTTP.URL)), typical(3, command("-f", manifests))))
	}
}
