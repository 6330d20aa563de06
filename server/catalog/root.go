package catalog

import (
	"github.com/triage-mcp/triage-mcp/api/v1alpha1"
	"github.com/triage-mcp/triage-mcp/server/syslog"
)

// ReasonNotMounted is the problem of a root whose claim is missing from Resources.Volumes.
const ReasonNotMounted = "NotMounted"

// Root is a SyslogRoot.
type Root struct {
	Entry
	Spec v1alpha1.SyslogRootSpec
	Tree *syslog.Root
}

func (b *Builder) root(object *v1alpha1.SyslogRoot, _ Resources) *Root {
	r := &Root{Entry: newEntry(v1alpha1.KindSyslogRoot, object, object.Status), Spec: object.Spec}
	r.Tree = b.trees.get(r.Name, syslog.Config{})
	return r
}
