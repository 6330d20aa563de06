package catalog

import (
	"github.com/triage-mcp/triage-mcp/api/v1alpha1"
	"github.com/triage-mcp/triage-mcp/server/liberty"
)

// Target is a TriageTarget.
type Target struct {
	Entry
	Spec   v1alpha1.TriageTargetSpec
	Server *liberty.Server
}

func (b *Builder) target(object *v1alpha1.TriageTarget, resources Resources) *Target {
	t := &Target{Entry: newEntry(v1alpha1.KindTriageTarget, object, object.Status.Status), Spec: object.Spec}
	if _, t.Problem = resources.secret(t.Spec.SecretRef); t.Problem == nil {
		t.Server = b.servers.get(t.Name, liberty.Config{})
	}
	return t
}
