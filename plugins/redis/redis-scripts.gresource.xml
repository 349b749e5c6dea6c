<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/libmediator/redis">
    <file>bucket.lua</file>
    <file>circuit.lua</file>
  </gresource>
</gresources>
