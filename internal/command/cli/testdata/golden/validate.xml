<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="webhook validate" tests="2" failures="1">
    <testcase name="Backup fine" classname="testdata/writes.yaml" file="testdata/writes.yaml" line="1"></testcase>
    <testcase name="Backup &lt;wrong&gt; &amp; worse" classname="testdata/writes.yaml" file="testdata/writes.yaml" line="6">
      <failure message="testdata/writes.yaml:8: metadata.name: Invalid value: &#34;&lt;wrong&gt; &amp; worse&#34;: a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, &#39;-&#39; or &#39;.&#39;, and must start and end with an alphanumeric character (e.g. &#39;example.com&#39;, regex used for validation is &#39;[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*&#39;)">testdata/writes.yaml:8: metadata.name: Invalid value: &#34;&lt;wrong&gt; &amp; worse&#34;: a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, &#39;-&#39; or &#39;.&#39;, and must start and end with an alphanumeric character (e.g. &#39;example.com&#39;, regex used for validation is &#39;[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*&#39;)&#xA;testdata/writes.yaml:10: spec.mode: Unsupported value: &#34;partial&#34;: supported values: &#34;full&#34;, &#34;incr&#34;&#xA;testdata/writes.yaml:11: spec.imag: unknown field&#xA;testdata/writes.yaml:12: spec.retentionDays: Invalid value: 366: keep backups for a year at most (the field is named as in v2) (policy backups)&#xA;testdata/writes.yaml:15: spec.hooks[1]: Duplicate value: {&#34;name&#34;:&#34;a&#34;}</failure>
    </testcase>
  </testsuite>
</testsuites>
