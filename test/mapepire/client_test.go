package mapepire

import (
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestIBMsOwnClientWorksAgainstTheSimulator(t *testing.T) {
	if _, err := os.Stat("node_modules"); err != nil {
		t.Skip(`run "make tools" to install IBM's client`)
	}
	server := start(t)
	server.On("FROM T", Table("ID INTEGER, NAME", []any{1, "one"}, []any{2, "it's"}, []any{3, nil}))
	output, err := exec.CommandContext(t.Context(), "node", "client.js", strconv.Itoa(server.Port), server.CertificatePEM, User, Password).CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.JSONEq(t, `{"job": "100001/QUSER/QZDASOINIT", "first": [{"ID": 1, "NAME": "one"}, {"ID": 2, "NAME": "it's"}],
		"rest": [{"ID": 3, "NAME": null}], "error": true, "pooled": [3, 3, 3], "rejected": true}`, string(output))
	assert.Equal(t, "libraries=A,B", server.SignOns()[0].Properties)
}
