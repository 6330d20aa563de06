package liberty

import (
	"strings"

	"github.com/triage-mcp/triage-mcp/server/liberty/config"
	"github.com/triage-mcp/triage-mcp/server/redact"
)

// learnSecrets tells the redactor of every place where the server may have been given one.
func learnSecrets(state *State) *redact.Secrets {
	secrets := redact.NewSecrets()
	for _, file := range state.Config.Files {
		secrets.Learn(syntaxName(file), file.Content)
	}
	for _, variable := range state.Config.Variables() {
		secrets.LearnVariable(variable.Name, variable.Value)
	}
	if state.Process != nil {
		for name, value := range state.Process.environment {
			if name != "PWD" && name != "OLDPWD" {
				secrets.LearnVariable(name, value)
			}
		}
	}
	return secrets
}

// syntaxName is a name from which the redactor can tell a file's syntax, whatever it is really called.
func syntaxName(file *config.File) string {
	switch {
	case file.Role == config.XML && !strings.HasSuffix(file.Real, ".properties"), strings.HasSuffix(file.Real, ".xml") && file.Role != config.Variable:
		return "server.xml"
	case file.Role == config.Variable && !strings.HasSuffix(file.Path, ".properties"):
		return "/variables/" + file.Variable
	case file.Role == config.ServerEnv || file.Role == config.JVMOptions:
		return string(file.Role)
	}
	return "bootstrap.properties"
}
