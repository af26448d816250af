package network

import (
	"fmt"
	"net"
	"net/netip"
	"strings"

	"formula/jinja/value"
	"formula/states"
)

// mostHostBits limits a list of addresses to about a million.
const mostHostBits = 20

type cidrCall struct {
	CIDR string `arg:"cidr,required"`
}

func init() {
	states.RegisterFunction("netaddress.list_cidr_ips", "Lists every address of a network.", listAddresses)
	states.RegisterFunction("netaddress.cidr_netmask", "Returns a network's mask.", cidrNetmask)
}

// network takes an address alone for a network of one.
func (a *cidrCall) network() (netip.Prefix, error) {
	if !strings.Contains(a.CIDR, "/") {
		address, err := netip.ParseAddr(a.CIDR)
		return netip.PrefixFrom(address, address.BitLen()), err
	}
	network, err := netip.ParsePrefix(a.CIDR)
	return network.Masked(), err
}

func listAddresses(_ *states.Env, a *cidrCall) (any, error) {
	network, err := a.network()
	if err != nil {
		return nil, err
	}
	if network.Addr().BitLen()-network.Bits() > mostHostBits {
		return nil, fmt.Errorf("%s has more than %d addresses", network, 1<<mostHostBits)
	}
	addresses := value.NewList()
	for address := network.Addr(); network.Contains(address); address = address.Next() {
		addresses.Append(address.String())
	}
	return addresses, nil
}

func cidrNetmask(_ *states.Env, a *cidrCall) (any, error) {
	network, err := a.network()
	mask, _ := netip.AddrFromSlice(net.CIDRMask(network.Bits(), network.Addr().BitLen()))
	return mask.String(), err
}
