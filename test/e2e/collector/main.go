// Command collector stands in for a syslog collector in the end-to-end test. It
// writes a small tree to each directory named, then keeps the volumes in use.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"
)

// readGroup owns the files, which like rsyslog's are closed to others.
const readGroup = 4

func main() {
	for _, volume := range os.Args[1:] {
		if err := fill(volume); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println("written")
	time.Sleep(24 * time.Hour)
}

func fill(volume string) error {
	// Links such as anyone who can write to the volume could leave, to files that only a serving pod has.
	const podFiles = "/var/run/secrets/kubernetes.io/serviceaccount"
	now := time.Now().UTC()
	today := now.Format(time.DateOnly) + ".log"
	file := filepath.Join(volume, "logs", "app1", today)
	line := fmt.Sprintf("%s app1 app1 kernel ERR disk failure seen on %s\n", now.Format(time.RFC3339), filepath.Base(volume))
	return errors.Join(
		os.MkdirAll(filepath.Dir(file), 0o755),
		os.WriteFile(file, []byte(line), 0o640),
		os.Chown(file, 0, readGroup),
		os.MkdirAll(filepath.Join(volume, "linked", "file"), 0o755),
		os.Symlink(podFiles+"/namespace", filepath.Join(volume, "linked", "file", today)),
		os.Symlink(podFiles, filepath.Join(volume, "linked", "directory")),
		os.Symlink(filepath.Dir(podFiles), filepath.Join(volume, "escape")),
		// Through this one a reader would get real log lines, so a leak cannot hide as text that does not parse.
		os.Symlink("/volumes/logs/logs", filepath.Join(volume, "neighbour")),
	)
}
