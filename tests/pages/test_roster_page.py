import io

import openpyxl
from playwright.sync_api import expect

from tests.pages.browsing import button, upload


def test_a_teacher_chooses_a_sheet_and_columns_and_prints_slips(visit, stack, teacher, slug):
    username = f"000{slug.rpartition('-')[2]}"
    book = openpyxl.Workbook()
    book.active.append(["Luokka 7A"])
    sheet = book.create_sheet("7B")
    sheet.append(["Tunnus", "Nimi"])
    sheet.append([username, "<i>Één</i>"])
    content = io.BytesIO()
    book.save(content)

    page = visit(teacher, "/users", expecting=[400])
    button(page, "Import a roster").click()
    dialog = page.locator("#roster")
    page.set_input_files("[name=roster]", upload("class.xlsx", content.getvalue()))
    dialog.get_by_role("combobox", name="Sheet").select_option("7B")
    expect(dialog).to_contain_text("Line 1 is read as the header")
    button(page, "Import").click()
    expect(dialog.get_by_role("alert")).to_contain_text('Line 1 has "Tunnus", "Nimi"')
    dialog.get_by_role("combobox", name="Username").select_option(label="Tunnus")
    dialog.get_by_role("combobox", name="Name", exact=True).select_option(label="Nimi")
    button(page, "Import").click()

    with page.expect_download() as download:
        button(page, "Download .xlsx").click()
    password = page.locator("#secrets code").text_content()
    _, row = openpyxl.load_workbook(io.BytesIO(download.value.path().read_bytes())).active.values
    assert row == (username, "<i>Één</i>", password)

    button(page, "Print slips").click()
    page.emulate_media(media="print")
    printed = ["<i>Één</i>", "Sign in at", stack.url, "Username", username, "Password", password]
    assert [line for line in page.locator("body").inner_text().splitlines() if line] == printed
    page.emulate_media(media="screen")
    button(page, "Done").click()
    expect(page.locator(".slips")).to_have_count(0)
