%YAML 1.1
---
# For both engines in differential.py: Suricata's shipped inspection settings, with its caps lifted.
vars:
  address-groups:
    HOME_NET: "[192.168.0.0/16,10.0.0.0/8,172.16.0.0/12]"
    EXTERNAL_NET: "!$HOME_NET"
    AIM_SERVERS: "$EXTERNAL_NET"
    DNS_SERVERS: "$HOME_NET"
    HTTP_SERVERS: "$HOME_NET"
    SIP_SERVERS: "$HOME_NET"
    SMTP_SERVERS: "$HOME_NET"
    SQL_SERVERS: "$HOME_NET"
    TELNET_SERVERS: "$HOME_NET"
  port-groups:
    FILE_DATA_PORTS: "[$HTTP_PORTS,110,143]"
    FTP_PORTS: 21
    HTTP_PORTS: 80
    ORACLE_PORTS: 1521
    SHELLCODE_PORTS: "!80"
    SIP_PORTS: "[5060,5061,5600]"
    SSH_PORTS: 22
outputs:
  - fast:
      enabled: yes
      filename: fast.log
stats:
  enabled: no
mpm-algo: ac
packet-alert-max: 250
app-layer:
  protocols:
    http:
      enabled: yes
      libhtp:
        default-config:
          personality: IDS
          request-body-limit: 100kb
          response-body-limit: 100kb
          request-body-minimal-inspect-size: 32kb
          request-body-inspect-window: 4kb
          response-body-minimal-inspect-size: 40kb
          response-body-inspect-window: 16kb
          response-body-decompress-layer-limit: 2
          double-decode-path: no
          double-decode-query: no
    smtp:
      enabled: yes
      mime:
        decode-mime: yes
        decode-base64: yes
        decode-quoted-printable: yes
flow:
  memcap: 2gb
  hash-size: 262144
host:
  memcap: 1gb
  hash-size: 65536
stream:
  memcap: 2gb
  reassembly:
    memcap: 4gb
    depth: 1mb
    randomize-chunk-size: no
