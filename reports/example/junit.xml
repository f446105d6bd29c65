<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="1" failures="0">
  <testsuite name="signalbench" tests="1" failures="0">
    <testcase classname="signalbench.run" name="every trial finishes without errors"></testcase>
  </testsuite>
</testsuites>
