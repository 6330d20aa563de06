package liberty

import (
	"path"
	"strconv"

	"github.com/triage-mcp/triage-mcp/server/liberty/config"
)

// relation is how a process of the right name stands to our server: two user directories may each have one.
type relation int

const (
	another relation = iota
	unproven
	likely
	certain
)

func (v *surveyor) relate(p *Process, pidFile string) relation {
	ours := v.files.realDirectory(v.directory)
	if ours == "" { // We cannot enter it, so only names can be compared.
		ours = v.directory
	}
	same := func(directory string) bool {
		return directory == v.directory || v.files.realDirectory(directory) == ours
	}
	isServer := func(directory string) bool { return v.files.get(wantPlace, directory+"/server.xml").Real != "" }

	if user := p.environment["WLP_USER_DIR"]; path.IsAbs(user) {
		if same(path.Join(user, "servers", v.Application)) {
			return certain
		} else if path.Base(v.DeploymentDirectory) == "servers" {
			return another
		}
	}
	if working := v.files.realDirectory("/proc/" + strconv.Itoa(p.PID) + "/cwd"); working == ours {
		return certain
	} else if working != "" && isServer(working) {
		return another
	}
	if pidFile == strconv.Itoa(p.PID) {
		return certain
	}
	if p.install == "" {
		return unproven
	}
	if byDefault := path.Join(p.install, "usr/servers", v.Application); same(byDefault) {
		return likely
	} else if isServer(byDefault) {
		return another
	}
	return unproven
}

// identify picks our process among those of the right name, and says what doubt remains.
func (v *surveyor) identify(pidFile string) (found *Process, doubt string, settled bool) {
	best, rivals := another, 0
	for _, p := range v.candidates {
		r := unproven
		if v.directory != "" {
			r = v.relate(p, pidFile)
		}
		if r > best {
			found, best, rivals = p, r, 0
		} else if r == best && r != another {
			rivals++
		}
	}
	switch {
	case found == nil && v.processesHidden:
		doubt = "the login cannot list other users' processes, so the server may be running unseen"
	case rivals > 0:
		doubt = "several processes serve a server of this name, and the login cannot tell which is this one"
	case found != nil && best != certain && v.looksStopped(pidFile):
		doubt = "a process has this server's name, but may belong to another user directory: the server's pid file or workarea disagrees"
	}
	return found, doubt, best == certain && rivals == 0
}

// looksStopped reports whether the server's own files speak against a process that the pid file does not name.
func (v *surveyor) looksStopped(pidFile string) bool {
	if v.directory == "" || v.lastConfig == nil {
		return false
	}
	workarea := path.Join(v.lastConfig.OutputDirectory, "workarea")
	return pidFile != "" || v.files.realDirectory(workarea) != "" && v.files.get(wantPlace, workarea+"/.sCommand").Kind == config.Missing
}
