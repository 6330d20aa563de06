package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/triage-mcp/triage-mcp/test/harness"
)

// eachPage passes the README and every page under docs.
func eachPage(t *testing.T, check func(path, text string)) {
	t.Helper()
	paths, err := filepath.Glob(harness.Repository("docs", "*.md"))
	require.NoError(t, err)
	for _, path := range append(paths, harness.Repository("README.md")) {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		check(path, string(text))
	}
}

func TestEveryManifestInTheManualIsValid(t *testing.T) {
	checked := 0
	eachPage(t, func(path, text string) {
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(text, -1) {
			if !strings.Contains(block[1], "apiVersion: triagemcp.dev/") {
				continue
			}
			manifest := filepath.Join(t.TempDir(), "example.yaml")
			require.NoError(t, os.WriteFile(manifest, []byte(block[1]), 0o600))
			output, err := harness.Command(t, "validate", "-f", manifest).CombinedOutput()
			assert.NoError(t, err, "%s:\n%s\n%s", path, block[1], output)
			checked++
		}
	})
	require.Positive(t, checked)
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	eachPage(t, func(path, text string) {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(?:#[\w-]+)?\)`).FindAllStringSubmatch(text, -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(path), link[1]))
			assert.NoError(t, err, path)
		}
	})
}
