%YAML 1.1
---
vars: {address-groups: {HOME_NET: &home "[10.0.0.0/8,!10.1.0.0/16]", DNS_SERVERS: *home}, port-groups: {HTTP_PORTS: "[80,8000:8080]"}}
host-os-policy: {linux: [10.0.0.0/8, "::1"]}
af-packet: [{interface: eth0, copy-mode: ips, copy-iface: eth1}]
outputs:
  - eve-log: {enabled: yes, filename: eve.json, types: [alert: {payload: yes}, http, flow]}
