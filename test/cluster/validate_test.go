package cluster

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/triage-mcp/triage-mcp/api/v1alpha1"
	"github.com/triage-mcp/triage-mcp/test/harness"
)

func TestValidate(t *testing.T) {
	says := func(valid bool, want string, documents ...string) {
		t.Helper()
		command := harness.Command(t, "validate", "-f", "-")
		command.Stdin = strings.NewReader(strings.Join(documents, "---\n"))
		output, err := command.CombinedOutput()
		assert.Equal(t, valid, err == nil, "%s", output)
		assert.Regexp(t, want, string(output))
	}
	prod := Manifest(v1alpha1.KindIBMiSource, "prod", "host: ibmi.example, secretRef: {name: db}")
	set := func(statement string) string {
		return Manifest(v1alpha1.KindToolSet, "jobs", "source: prod, tools: {jobs: {description: Jobs, statement: "+statement+"}}")
	}
	inNamespace := func(name string) string {
		return strings.Replace(prod, "name: prod", "name: prod, namespace: "+name, 1)
	}
	says(true, `:1: IBMiSource prod: warning: Secret "db"`, prod, set("SELECT 1 FROM T"))
	says(true, `warning: IBMiSource "prod" does not exist`, set("SELECT 1 FROM T"))
	says(false, `:6: ToolSet jobs: `, prod, set("DELETE FROM T"))
	says(false, `:1: ToolSet jobs: `, set("DELETE FROM T"))
	says(false, `InvalidSecret`, prod, Secret("db", map[string]string{"username": "ops"}))
	says(false, `:4: spec.port: must be a number`, strings.Replace(prod, "host:", `port: "1", host:`, 1))
	says(true, `is valid`, inNamespace("a"), inNamespace("b"))
	says(false, `:6: duplicate IBMiSource prod`, inNamespace("a"), inNamespace("a"))
	says(false, `no TriageTarget`, "# empty\n")
}
