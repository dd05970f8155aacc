"""Writes samples/. It needs LibreOffice, and openpyxl, xlsxwriter, xlwt, python-docx, python-pptx, reportlab and msoffcrypto-tool.

Each `python.*` is as a Python library writes it, and each `libre.*` is that file opened and saved by LibreOffice.
"""

import datetime as dt
import shutil
import subprocess
import tempfile
from pathlib import Path

import docx
import openpyxl
import pptx
import xlsxwriter
import xlwt
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from msoffcrypto.format.ooxml import OOXMLFile
from openpyxl.comments import Comment
from PIL import Image, ImageDraw
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

OUT = Path(__file__).parent / "samples"


def libre(source, extension, name=None, options=""):
    with tempfile.TemporaryDirectory() as folder:
        profile = f"-env:UserInstallation=file://{folder}/profile"
        words = ["soffice", profile, "--headless", "--convert-to", extension + options, "--outdir", folder, OUT / source]
        subprocess.run(words, check=True, capture_output=True)
        shutil.copy(Path(folder) / f"{Path(source).stem}.{extension}", OUT / (name or f"libre.{extension}"))


def sheets():
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Orders"
    sheet.append(["Item", "Price", "Due", "Total"])
    sheet.append(["Widget 😀", 1234.56789012, dt.date(2031, 3, 4), "=B2*2"])
    sheet.append(["螺丝 & <螺母>", 0.155, dt.datetime(2031, 12, 31, 23, 59, 58), "=B3*2"])
    sheet.append(["Withdrawn", -5, dt.time(8, 30), "=1/0"])
    sheet.append(["007", 501, dt.timedelta(hours=30), True, "internal"])
    sheet.append(["two\nlines | here"])
    for cell, code in {"B2": "#,##0.00", "B3": "0%", "B5": "00000", "C2": 'yyyy"年"m"月"d"日"'}.items():
        sheet[cell].number_format = code
    sheet.row_dimensions[4].hidden = sheet.column_dimensions["E"].hidden = True
    sheet["A2"].comment = Comment("请核对 this", "Reviewer")
    sheet.merge_cells("A6:B6")
    secret = book.create_sheet("工资")
    secret.sheet_state = "hidden"
    secret["AB100"] = "合计"
    book.save(OUT / "python.xlsx")
    for extension in ["xlsx", "xls"]:
        libre("python.xlsx", extension)
    with open(OUT / "python.xlsx", "rb") as plain, open(OUT / "locked.xlsx", "wb") as locked:
        OOXMLFile(plain).encrypt("made up", locked)

    with xlsxwriter.Workbook(OUT / "placeholders.xlsx", {"date_1904": True}) as other:
        sheet = other.add_worksheet()
        sheet.write_datetime("A1", dt.date(2031, 3, 4), other.add_format({"num_format": 31}))
        sheet.write("A2", 999, other.add_format({"font_strikeout": True}))
        sheet.write_formula("B1", "=SUM(1,2)")
        sheet.write_array_formula("C1:C2", "{=ROW(1:2)}", None, 1)
        sheet.write_rich_string("D1", "half ", other.add_format({"bold": True}), "bold")
        sheet.write_url("E1", "http://127.0.0.1:9/never", string="site")
        sheet.insert_textbox("G1", "In a box")

    old = xlwt.Workbook()
    sheet = old.add_sheet("旧表")
    sheet.write(0, 0, "螺丝")
    sheet.write(0, 1, 1234.56789012, xlwt.easyxf(num_format_str="0.0"))
    sheet.write(1, 0, dt.date(2031, 3, 4), xlwt.easyxf(num_format_str="D-MMM-YY"))
    sheet.write(1, 1, xlwt.Formula("B1*2"))
    chinese = xlwt.easyxf(num_format_str="built in")
    old._Workbook__styles._num_formats["built in"] = 31
    sheet.write(1, 2, dt.date(2031, 3, 4), chinese)
    sheet.row(1).hidden = True
    old.save(OUT / "python.xls")


def text():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft 草稿"
    document.add_heading("Lease 租赁合同", 1)
    paragraph = document.add_paragraph("The ten")
    paragraph.add_run("ant").bold = True
    pays = paragraph.add_run(" pays ")
    change = f'{nsdecls("w")} w:author="Reviewer" w:date="2031-01-01T00:00:00Z"'
    paragraph._p.append(parse_xml(f'<w:del w:id="8" {change}><w:r><w:delText>900</w:delText></w:r></w:del>'))
    paragraph._p.append(parse_xml(f'<w:ins w:id="9" {change}><w:r><w:t>950</w:t></w:r></w:ins>'))
    paragraph.add_run(" for 10")
    paragraph.add_run("2").font.superscript = True
    paragraph.add_run(" days.")
    document.add_comment(pays, "太贵了", author="Reviewer")
    document.add_heading("Terms", 2)
    for clause in ["No pets.", "不得转租。"]:
        document.add_paragraph(clause, style="List Number")
    document.add_paragraph().add_run("Not printed").font.hidden = True
    table = document.add_table(2, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Room"
    for (row, column), words in {(0, 2): "面积", (1, 0): "A|B", (1, 1): "north", (1, 2): "12.5"}.items():
        table.cell(row, column).text = words
    document.save(OUT / "python.docx")
    libre("python.docx", "docx")
    libre("python.docx", "pdf")

    (OUT / "notes.fodt").write_text(
        """<?xml version="1.0" encoding="UTF-8"?>
<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
 xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0" xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"
 office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.text"><office:automatic-styles><text:list-style style:name="L">
<text:list-level-style-number text:level="1" style:num-prefix="第" style:num-suffix="条" style:num-format="一, 二, 三, ..." text:start-value="11"/>
<text:list-level-style-number text:level="2" style:num-prefix="(" style:num-suffix=")" style:num-format="i" text:start-value="4"/>
</text:list-style></office:automatic-styles><office:body><office:text><text:list text:style-name="L"><text:list-item><text:p>Rent<text:note
 text:note-class="footnote"><text:note-body><text:p>每月 in advance</text:p></text:note-body></text:note></text:p><text:list><text:list-item>
<text:p>Late</text:p></text:list-item></text:list></text:list-item><text:list-item><text:p>Keys</text:p></text:list-item></text:list>
<text:p><draw:frame text:anchor-type="paragraph"><draw:text-box><text:p>In a box</text:p></draw:text-box></draw:frame></text:p>
</office:text></office:body></office:document>"""
    )
    libre("notes.fodt", "docx", "notes.docx")
    (OUT / "notes.fodt").unlink()


def slides():
    deck = pptx.Presentation()
    first = deck.slides.add_slide(deck.slide_layouts[1])
    first.shapes.title.text = "Plan 计划"
    first.placeholders[1].text = "Hire\n招聘"
    first.placeholders[1].text_frame.paragraphs[1].level = 1
    first.notes_slide.notes_text_frame.text = "Speak slowly 慢一点"
    second = deck.slides.add_slide(deck.slide_layouts[6])
    second._element.set("show", "0")
    table = second.shapes.add_table(2, 2, 0, 0, 4_000_000, 900_000).table
    for at, words in enumerate(["Year", "收入", "2031", "7.25"]):
        table.cell(at // 2, at % 2).text = words
    data = CategoryChartData()
    data.categories = ["East", "西"]
    data.add_series("Sales", [1.5, 2])
    second.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, 2_000_000, 4_000_000, 3_000_000, data)
    deck.save(OUT / "python.pptx")
    libre("python.pptx", "pptx")


def pages():
    pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))
    scan = Image.new("RGB", (210, 297), "white")
    ImageDraw.Draw(scan).rectangle((0, 0, 105, 297), fill="red")
    for name, password in [("python.pdf", None), ("locked.pdf", "made up")]:
        canvas = Canvas(str(OUT / name), encrypt=password)
        canvas.drawString(72, 760, "Invoice for the tenant")
        canvas.setFont("STSong-Light", 12)
        canvas.drawString(72, 740, "发票金额 950.00")
        canvas.textAnnotation("Paid late", Rect=(300, 700, 320, 720))
        canvas.acroForm.textfield(name="Reference", value="R-17", x=72, y=600)
        canvas.showPage()
        for number in range(2, 9):
            canvas.drawImage(ImageReader(scan), 0, 0, 595, 842)
            if number == 3:
                canvas.drawString(400, 20, "Scanned")
            canvas.showPage()
        canvas.drawString(72, 760, "The end")
        canvas.save()

    canvas = Canvas(str(OUT / "sideways.pdf"))
    canvas.drawString(72, 500, "This agreement is made on the first day of the month between the owner and Acme")
    canvas.drawString(72, 486, "Ltd of the town.")
    canvas.setFont("STSong-Light", 13)
    canvas.drawString(72, 450, "本合同由甲乙双方根据有关法律规定在平等自愿的基础上订立乙方为华兴")
    canvas.drawString(72, 434, "贸易公司，以人民币结算。")
    canvas.acroForm.choice(name="Plan", value="g", options=[("Basic", "b"), ("Gold", "g")], x=72, y=300)
    canvas.save()
    path = OUT / "sideways.pdf"
    path.write_bytes(path.read_bytes().replace(b"/Rotate 0 ", b"/Rotate 90"))


for write in [sheets, text, slides, pages]:
    write()
