package syslog

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// rsyslogConfig writes each message in five formats, each to a source of its own.
const rsyslogConfig = `
global(workDirectory="WORK")
module(load="imtcp")
input(type="imtcp" address="127.0.0.1" port="0" listenPortFileName="WORK/port" ruleset="all")
template(name="collector" type="string" string="%timereported:::date-rfc3339% %hostname% collector %programname% %syslogseverity-text:::uppercase% %msg%\n")
template(name="daily" type="string" string="LOGS/collector/%$now%.log")
template(name="json" type="list" option.jsonf="on") {
  property(outname="@timestamp" name="timereported" dateFormat="rfc3339" format="jsonf")
  property(outname="host" name="hostname" format="jsonf")
  property(outname="severity" name="syslogseverity-text" format="jsonf")
  property(outname="programname" name="programname" format="jsonf")
  property(outname="message" name="msg" format="jsonf")
}
action(type="omfile" file="WORK/own.log")
ruleset(name="all") {
  action(type="omfile" dynaFile="daily" template="collector")
  action(type="omfile" file="LOGS/file/syslog" template="RSYSLOG_FileFormat")
  action(type="omfile" file="LOGS/traditional.log" template="RSYSLOG_TraditionalFileFormat")
  action(type="omfile" file="LOGS/rfc5424/all.log" template="RSYSLOG_SyslogProtocol23Format")
  action(type="omfile" file="LOGS/json/events.json" template="json")
}
`

func TestRealRsyslogAndLogrotate(t *testing.T) {
	rsyslogd, logrotate, f, work := needs(t, "rsyslogd"), needs(t, "logrotate"), serve(t), t.TempDir()
	configure := func(name, content string) string {
		path := filepath.Join(work, name)
		require.NoError(t, os.WriteFile(path, []byte(strings.NewReplacer("WORK", work, "LOGS", f.directory).Replace(content)), 0o644))
		return path
	}
	daemon := exec.Command(rsyslogd, "-n", "-i", filepath.Join(work, "pid"), "-f", configure("rsyslog.conf", rsyslogConfig))
	daemon.Env = append(os.Environ(), "TZ=UTC")
	require.NoError(t, daemon.Start())
	t.Cleanup(func() { _, _ = daemon.Process.Kill(), daemon.Wait() })
	var connection net.Conn
	require.Eventually(t, func() bool {
		port, err := os.ReadFile(filepath.Join(work, "port"))
		if err == nil {
			connection, err = net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
		}
		return err == nil
	}, time.Minute, 10*time.Millisecond)
	defer connection.Close()

	sources := []string{"collector", "file", "traditional", "rfc5424", "json"}
	sent := 0
	send := func(messages ...string) {
		for _, message := range messages {
			_, err := fmt.Fprintf(connection, "%d %s", len(message), message)
			require.NoError(t, err)
		}
		sent += len(messages)
		for deadline := time.Now().Add(time.Minute); f.ask("search", args{}).Total != sent*len(sources); time.Sleep(20 * time.Millisecond) {
			require.True(t, time.Now().Before(deadline), f.ask("search", args{}).text)
		}
	}
	first := "disk \"sda\" failed\n\tat café.Main(Main.java:3)"
	send(fmt.Sprintf(`<27>1 %s web1 storage 77 - [x@32473 k="v"] %s`, f.stamp(2*time.Minute), first),
		fmt.Sprintf("<30>%s web2 sshd[9]: ERROR is only a word here", f.now.Add(-time.Minute).Format(time.Stamp)))

	rotation := configure("logrotate.conf", "LOGS/file/syslog LOGS/traditional.log LOGS/json/events.json {\n rotate 3\n copytruncate\n compress\n}\n")
	output, err := exec.Command(logrotate, "--force", "--state", filepath.Join(work, "state"), rotation).CombinedOutput()
	require.NoError(t, err, string(output))
	send(fmt.Sprintf("<28>1 %s web1 storage - - - after rotation", f.stamp(0)))

	for _, source := range sources {
		want := []entry{
			{Time: f.now.Add(-2 * time.Minute), Host: "web1", Source: source, Program: "storage", Severity: "ERR", Message: first},
			{Time: f.now.Add(-time.Minute), Host: "web2", Source: source, Program: "sshd", Severity: "INFO", Message: "ERROR is only a word here"},
			{Time: f.now, Host: "web1", Source: source, Program: "storage", Severity: "WARNING", Message: "after rotation"},
		}
		if source == "file" || source == "traditional" {
			want[0].Severity, want[1].Severity, want[2].Severity = "", "", ""
		}
		found := f.ask("tail", args{"source": source})
		assert.Equal(t, want, found.Entries)
		assert.Empty(t, found.Notices)
	}
	assert.Equal(t, len(sources), f.ask("grep", args{"pattern": `"sda" failed\s+at CAFÉ`}).Total)
}
