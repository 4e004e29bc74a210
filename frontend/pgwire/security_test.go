package pgwire

import (
	"net/netip"
	"testing"
)

func TestWhatExposesTheDatabase(t *testing.T) {
	for address, remote := range map[string]bool{
		"127.0.0.1": false, "::1": false, "::ffff:127.0.0.1": false, "0.0.0.0": true, "::": true, "192.0.2.1": true,
	} {
		ip := netip.MustParseAddr(address)
		if (Security{}).exposes(ip) != remote || (Security{Password: &Password{}}).exposes(ip) ||
			(Security{RemoteWithoutPassword: true}).exposes(ip) {
			t.Error(address)
		}
	}
}
