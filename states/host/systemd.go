package host

import "os"

// BootedWithSystemd says whether systemd is the running init, by the test that sd_booted(3) documents.
func BootedWithSystemd() bool {
	_, err := os.Stat("/run/systemd/system")
	return err == nil
}
