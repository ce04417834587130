# Usage: cmake -DASSETS=FOLDER -DOUTPUT=FILE.c -P embed.cmake
# Turns the page's files into C strings. The scripts become one, in the order that they need.
function(embed name)
  set(bytes "")
  foreach(file ${ARGN})
    file(READ ${ASSETS}/${file} hex HEX)
    string(APPEND bytes ${hex})
  endforeach()
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes ${bytes})
  file(APPEND ${OUTPUT} "const char ${name}[] = { ${bytes} 0 };\n")
endfunction()

file(WRITE ${OUTPUT} "")
embed(page_html page.html)
embed(page_css theme.css page.css)
embed(page_js data.js dom.js window.js canvas.js lives.js timeline.js charts.js over-time.js search.js
  ranks.js table.js tables.js incidents.js wait-graph.js map-grid.js map-paint.js map.js
  findings.js summary.js main.js)
