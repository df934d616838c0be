$(BUILD)/objects/extras/page/program/html.o: extras/page/program/page.css
